// Package learning holds networks whose weights learn from data, as flows:
// [Feedforward] and [RBF] networks, [Competitive] learning, the [Kohonen] map
// and the [Boltzmann] machine.
//
// Each builds a system with the function network(x) and the output loss. After
// a run, [At] gives the trained network.
package learning

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/engine"
	"github.com/dynsim/dynsim/model"
)

// A Network is a system of this package with its weights held still.
type Network struct {
	// Training holds the rows that it learns from, and Validation those held back, if any.
	Training, Validation Examples
	// Window is the number of past samples in a row if it predicts a series, and otherwise 0.
	Window int
	// Grid is the rows and columns of a Kohonen map, and otherwise zero.
	Grid [2]int
	Kind Kind

	system *model.System
	t      float64
	state  []float64
}

// A Kind says what a network gives for a row.
type Kind int

// The kinds of network.
const (
	Supervised   Kind = iota // a value for each column of the targets
	Quantiser                // the number of the unit that wins the row, from 0
	Distribution             // the probability of the row
)

// Examples are inputs, one to a row, with their targets if the network is supervised.
type Examples struct{ Inputs, Targets *mat.Dense }

// At returns the network at a time and flat state of its system, or nil if the system is not of this package.
// It keeps the state, which must not change afterwards.
func At(system *model.System, t float64, state []float64) *Network {
	n := &Network{system: system, t: t, state: state}
	switch system.Family.(type) {
	case Feedforward, RBF:
		n.Training.Targets, n.Validation = n.Matrix("d_train"), Examples{n.Matrix("x_valid"), n.Matrix("d_valid")}
		if system.Lookup("series") != nil {
			n.Window = system.Lookup("x_train").Shape[1]
		}
	case Kohonen:
		grid := append([]float64{1}, n.Matrix("grid").RawMatrix().Data...)
		n.Grid = [2]int{int(grid[len(grid)-2]), int(grid[len(grid)-1])}
		n.Kind = Quantiser
	case Competitive:
		n.Kind = Quantiser
	case Boltzmann:
		n.Kind = Distribution
	default:
		return nil
	}
	n.Training.Inputs = n.Matrix("x_train")
	return n
}

// Weights returns all that the network has learned, under the names of its states and parameters.
func (n *Network) Weights() map[string]expr.Array {
	weights := map[string]expr.Array{}
	for i, value := range n.system.Split(n.state) {
		name := n.system.States[i].Name
		if weight, momentum := strings.CutPrefix(name, "p_"); !momentum || n.system.Lookup(weight) == nil {
			weights[name] = value
		}
	}
	if rbf, ok := n.system.Family.(RBF); ok && rbf.Placement != Learned {
		fixed := n.system.Eval(n.t, n.state, n.system.Lookup("c"), n.system.Lookup("sigma"))
		weights["c"], weights["sigma"] = fixed[0], fixed[1]
	}
	return weights
}

// Matrix returns a copy of a state, parameter or output, a list as a column, or nil if there is none of that name.
func (n *Network) Matrix(name string) *mat.Dense {
	node := n.system.Lookup(name)
	if node == nil {
		return nil
	}
	data := slices.Clone(n.system.Eval(n.t, n.state, node)[0].Data)
	rows := slices.Concat(node.Shape, expr.Shape{1})[0]
	return mat.NewDense(rows, len(data)/rows, data)
}

// Load returns the network with the weights that read gives for each name among its [Network.Weights].
func (n *Network) Load(read func(name string) (expr.Array, error)) (*Network, error) {
	var changes []model.Def
	for _, name := range slices.Sorted(maps.Keys(n.Weights())) {
		value, err := read(name)
		if err != nil {
			return nil, err
		}
		shape := n.system.Lookup(name).Shape
		if !alike(value.Shape, shape) {
			return nil, expr.Errorf(expr.Pos{}, "the saved %s has shape %v, but this model needs %v; use the model and settings that it was trained with", name, value.Shape, shape)
		}
		changes = append(changes, model.Define(name, expr.Array{Shape: shape, Data: value.Data}))
	}
	system, err := n.system.With(changes...)
	if err != nil {
		return nil, err
	}
	return At(system, n.t, system.Initial()), nil
}

// Rows lays data out as inputs. A list is one row, or a column if the network has one
// input. For a network that predicts a series it is a series, and gives each of its windows.
func (n *Network) Rows(data expr.Array) (*mat.Dense, error) {
	_, columns := n.Training.Inputs.Dims()
	size := len(data.Data)
	switch {
	case n.Window > 0 && size >= columns && alike(data.Shape, expr.Shape{size}):
		rows := mat.NewDense(size-columns+1, columns, nil)
		rows.Apply(func(i, j int, _ float64) float64 { return data.Data[i+columns-1-j] }, rows)
		return rows, nil
	case len(data.Shape) > 0 && data.Shape[1:].Size() == columns, size == columns && len(data.Shape) < 2:
		return mat.NewDense(size/columns, columns, data.Data), nil
	}
	return nil, expr.Errorf(expr.Pos{}, "the data has shape %v, but the network takes %d values in each row, from row 1 on; give it the columns of the inputs alone", data.Shape, columns)
}

// Predict applies the network to each row. What it gives depends on its [Kind].
func (n *Network) Predict(rows *mat.Dense) (outputs *mat.Dense, err error) {
	defer expr.Catch(&err)
	count, columns := rows.Dims()
	if _, want := n.Training.Inputs.Dims(); columns != want {
		return nil, expr.Errorf(expr.Pos{}, "the network takes %d values in a row, not %d", want, columns)
	}
	data := mat.DenseCopyOf(rows).RawMatrix().Data
	if i := slices.IndexFunc(data, func(x float64) bool { return !isBit(x) }); i >= 0 && n.Kind == Distribution {
		return nil, expr.Errorf(expr.Pos{}, "row %d holds %g; a unit is 1 for on, and -1 or 0 for off", i/columns+1, data[i])
	}
	const mostRows = 1024 // at a time, so that the hidden layers stay small
	block := expr.Var("rows", expr.Shape{min(count, mostRows), columns})
	apply, err := n.compile(block)
	if err != nil {
		return nil, err
	}
	var all []float64
	padded := make([]float64, block.Shape.Size())
	for part := range slices.Chunk(data, len(padded)) {
		copy(padded, part)
		all = apply(all, padded)
	}
	width := len(all) / ((count + block.Shape[0] - 1) / block.Shape[0] * block.Shape[0])
	return mat.NewDense(count, width, all[:count*width]), nil
}

// compile returns a function that appends network(rows) to dst.
func (n *Network) compile(rows *expr.Node) (func(dst, rows []float64) []float64, error) {
	system := *n.system
	name := fmt.Sprint("rows_", len(system.Parameters))
	system.Parameters = append(slices.Clip(system.Parameters), model.Quantity{Name: name, Node: rows})
	outputs, err := system.Expression("network(" + name + ")")
	if err != nil {
		return nil, err
	}
	held := map[*expr.Node]*expr.Node{}
	for _, v := range expr.Order(outputs) {
		if v.Op == expr.OpVar && v != rows {
			held[v] = expr.Const(system.Eval(n.t, n.state, v)[0])
		}
	}
	program, result := engine.NewProgram(1), expr.Var("outputs", outputs.Shape)
	in, out := program.Slot(rows), program.Slot(result)
	kernel, err := program.Compile([]engine.Update{{Var: result, Value: expr.Substitute(held, outputs)[0]}}, nil)
	machine := program.NewMachine()
	return func(dst, rows []float64) []float64 {
		machine.Set(in, 0, rows)
		machine.Run(kernel, 1)
		return machine.Append(dst, out, 0)
	}, err
}
