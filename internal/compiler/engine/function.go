package engine

import "github.com/dynsim/dynsim/expr"

// A Function is some graphs, compiled as a function of flat values. It serves one goroutine: see [Function.Clone].
type Function struct {
	program       *Program
	kernel        *Kernel
	machine       *Machine // made at the first call
	args, results []Slot
}

// NewFunction compiles the nodes as a function of the variables.
func NewFunction(variables []*expr.Node, nodes ...*expr.Node) (f *Function, err error) {
	f = &Function{program: NewProgram(1)}
	for _, v := range variables {
		f.args = append(f.args, f.program.Slot(v))
	}
	var updates []Update
	for _, node := range nodes {
		result := expr.Var("result", node.Shape)
		updates, f.results = append(updates, Update{Var: result, Value: node}), append(f.results, f.program.Slot(result))
	}
	if f.kernel, err = f.program.Compile(updates, nil); err != nil {
		return nil, err
	}
	return f, nil
}

// Clone returns the function for another goroutine. It compiles nothing anew.
func (f *Function) Clone() *Function {
	return &Function{program: f.program, kernel: f.kernel, args: f.args, results: f.results}
}

// Append appends the elements of the nodes to dst. The values are those of the variables, flat and in order, and each
// slice holds a whole number of variables.
func (f *Function) Append(dst []float64, values ...[]float64) []float64 {
	if f.machine == nil {
		f.machine = f.program.NewMachine()
	}
	args := f.args
	for _, rest := range values {
		for ; len(rest) > 0; args = args[1:] {
			rest = f.machine.Set(args[0], 0, rest)
		}
	}
	f.machine.Run(f.kernel, 1)
	for _, slot := range f.results {
		dst = f.machine.Append(dst, slot, 0)
	}
	return dst
}
