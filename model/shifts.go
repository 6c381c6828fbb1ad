package model

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// nodeOverhead is what the direct evaluation of a node costs, in operations on elements.
const nodeOverhead = 100

// shifts follows through the equations what happens when a variable is moved by a constant.
// An affine operation moves by a constant too, a periodic function stays if its argument moves
// by whole periods, and any other needs its arguments to stay.
type shifts struct {
	sys    *System
	varies map[*expr.Node]bool
	of     map[*expr.Node]*expr.Node // the shift of each node that may move
	moved  []*expr.Node              // the variables
	zero   []*expr.Node              // must be 0
	turns  []*expr.Node              // must be whole numbers
	work   int
}

// shiftsBy returns nil if nothing in the equations is periodic in the variables.
func (s *System) shiftsBy(variables []*expr.Node) *shifts {
	kept := s.Rates()
	var values, targets []*expr.Node
	for _, state := range s.States {
		if state.Noise != nil {
			kept = append(kept, state.Noise)
		}
	}
	for _, e := range s.Events {
		if !e.onlyDetects() {
			kept = append(kept, e.When)
		}
		for _, reset := range e.Set {
			values, targets = append(values, reset.Value), append(targets, s.States[reset.State].Var)
		}
	}
	roots := slices.Concat(kept, values)
	order, moves := expr.Order(roots...), expr.Dependents(roots, variables...)
	if !slices.ContainsFunc(order, func(n *expr.Node) bool { return moves[n] && (n.Func != nil && n.Func.Period > 0 || n.Is("floor")) }) {
		return nil
	}
	sh := &shifts{
		sys: s, moved: variables, of: map[*expr.Node]*expr.Node{},
		varies: expr.Dependents(roots, append(s.Vars(), s.Time, s.Run)...),
	}
	for _, v := range variables {
		sh.of[v] = expr.Var("shift", v.Shape)
	}
	for _, n := range order {
		if slices.ContainsFunc(n.Args, func(arg *expr.Node) bool { return sh.of[arg] != nil }) {
			sh.work += n.Shape.Size() + nodeOverhead
			if shift := sh.through(n); shift != nil {
				sh.of[n] = expr.Broadcast(shift, n.Shape)
			}
		}
	}
	sh.zero = append(sh.zero, lists.Map(kept, sh.orZero)...)
	for i, value := range values { // a reset may keep the turns of its own state, or drop them
		shift := sh.orZero(value)
		sh.zero = append(sh.zero, expr.Mul(shift, difference(shift, sh.orZero(targets[i]))))
	}
	return sh
}

// candidates returns the groups of flat elements to try: those of the undeclared states that reach a periodic function.
func (sh *shifts) candidates() [][]int {
	reaches := map[*expr.Node]bool{}
	for _, n := range expr.Order(sh.turns...) {
		reaches[n] = true
	}
	var byState [][]int
	rest := vector.Indices(sh.sys.Size())
	for _, state := range sh.sys.States {
		size := state.Var.Shape.Size()
		if state.Period == 0 && reaches[sh.of[state.Var]] {
			byState = append(byState, rest[:size])
		}
		rest = rest[size:]
	}
	switch all := slices.Concat(byState...); {
	case sh.work*len(all) <= maxProbeWork:
		return slices.Collect(slices.Chunk(all, 1))
	case sh.work*len(byState) <= maxProbeWork:
		return byState
	default:
		return [][]int{all}
	}
}

func (sh *shifts) orZero(n *expr.Node) *expr.Node {
	if shift := sh.of[n]; shift != nil {
		return shift
	}
	return expr.Zeros(n.Shape)
}

// through returns the shift of a node from those of its arguments, or nil if it must stay.
func (sh *shifts) through(n *expr.Node) *expr.Node {
	d := lists.Map(n.Args, sh.orZero)
	isProduct := n.Is("mul") || n.Op == expr.OpDot
	switch {
	case n.Op == expr.OpApply && n.Func.Period > 0:
		sh.turns = append(sh.turns, expr.Scale(1/n.Func.Period, d[0]))
	case n.Is("floor"):
		sh.turns = append(sh.turns, d[0])
		return d[0]
	case n.Is("sub"):
		return difference(d[0], d[1])
	case n.Is("add"):
		return difference(d[0], expr.Neg(d[1]))
	case n.IsComparison():
		sh.zero = append(sh.zero, difference(d[0], d[1]))
	case isProduct && !sh.varies[n.Args[0]]:
		return n.With(n.Args[0], d[1])
	case (isProduct || n.Is("div") || n.Op == expr.OpGather) && !slices.ContainsFunc(n.Args[1:], func(arg *expr.Node) bool { return sh.varies[arg] }):
		return n.With(slices.Concat(d[:1], n.Args[1:])...)
	case n.Is("neg") || n.Op == expr.OpView || n.Op == expr.OpReshape || n.Op == expr.OpConcat || n.Op == expr.OpReduce && n.Func.Name == "add":
		return n.With(d...)
	default:
		sh.zero = append(sh.zero, d...)
	}
	return nil
}

// sameShift is the relative difference that rounding may leave between equal shifts.
const sameShift = 1e-12

func difference(a, b *expr.Node) *expr.Node {
	d := expr.Sub(a, b)
	return expr.If(expr.AtMost(magnitude(d), expr.Scale(sameShift, magnitude(a))), expr.Number(0), d)
}

// period returns the least multiple of the direction by which the variables can move unnoticed, or 0.
func (sh *shifts) period(direction, inputs []float64) float64 {
	values := map[*expr.Node][]float64{}
	bind(values, lists.Map(sh.sys.Inputs, func(input Input) *expr.Node { return input.Var }), inputs)
	bind(values, lists.Map(sh.moved, sh.orZero), direction)
	frequency, highest := 0.0, 0.0
	for i, result := range expr.Eval(values, slices.Concat(sh.zero, sh.turns)...) {
		for _, x := range result.Data {
			if !finite.Is(x) || x != 0 && i < len(sh.zero) {
				return 0
			}
			highest = max(highest, math.Abs(x))
			frequency = commonDivisor(frequency, math.Abs(x), highest*commensurate)
		}
	}
	if frequency == 0 || highest > maxHarmonic*frequency {
		return 0
	}
	return math.Round(highest/frequency) / highest
}

const (
	// commensurate is the share of the highest frequency below which a remainder is taken for rounding.
	commensurate = 1e-10
	// maxHarmonic is the most turns in one period. Frequencies with no closer ratio count as incommensurate.
	maxHarmonic = 1e4
)

// commonDivisor is Euclid's algorithm.
func commonDivisor(a, b, negligible float64) float64 {
	for b > negligible {
		a, b = b, math.Abs(math.Remainder(a, b))
	}
	return a
}

// maxProbeWork bounds the operations that Angles spends on trying each element alone. Beyond it, the
// elements of a state, or in the end those of all states, are angles all together or not at all.
const maxProbeWork = 1 << 23
