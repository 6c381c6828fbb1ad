package model

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// maxProbeWork is the most elements of arrays that Angles computes to try each element of a state alone.
// Beyond it, the elements of a state are angles all together or not at all.
const maxProbeWork = 1 << 22

// Angles returns the period of each element of the flat state, with 0 for one that is no angle. It
// returns nil if there is none. An element is an angle if the model declares it, or if the rates,
// the noise and the events repeat with it, through sin, cos, tan, mod or floor. The inputs are at their defaults.
func (s *System) Angles() []float64 {
	periods := make([]float64, 0, s.Size())
	shifts := s.Undelayed().shiftsBy(s.Vars())
	random := rand.New(rand.NewPCG(1, 1))
	for _, state := range s.States {
		size := state.Var.Shape.Size()
		switch {
		case state.Period > 0 || shifts == nil || shifts.of[state.Var] == nil:
			periods = append(periods, slices.Repeat([]float64{state.Period}, size)...)
		case shifts.work*size <= maxProbeWork:
			for i := range size {
				unit := make([]float64, size)
				unit[i] = 1
				periods = append(periods, shifts.period(state.Var, unit))
			}
		default:
			turns := make([]float64, size)
			for i := range turns {
				turns[i] = float64(1 + random.IntN(7)) // unequal, since differences of phases would hide equal turns
			}
			periods = append(periods, slices.Repeat([]float64{shifts.period(state.Var, turns)}, size)...)
		}
	}
	if slices.Max(periods) == 0 {
		return nil
	}
	return periods
}

// DrivePeriod returns the least time after which the rates, the noise and the events repeat, with
// the inputs at their defaults. It is 0 if they do not depend on time, or do not repeat.
func (s *System) DrivePeriod() float64 { return s.DrivePeriods()(s.Defaults()) }

// DrivePeriods returns [System.DrivePeriod] as a function of the flat values of the inputs, which goroutines may share.
func (s *System) DrivePeriods() func(inputs []float64) float64 {
	shifts := s.Undelayed().shiftsBy([]*expr.Node{s.Time})
	return func(inputs []float64) float64 {
		if shifts == nil || shifts.of[s.Time] == nil {
			return 0
		}
		at := *shifts
		at.inputs = inputs
		return at.period(s.Time, []float64{1})
	}
}

// shifts follows through the equations what happens when a variable is moved by a constant.
// An affine operation moves by a constant too, a periodic function stays if its argument moves
// by whole periods, and any other needs its arguments to stay.
type shifts struct {
	sys    *System
	inputs []float64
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
	order := expr.Order(roots...)
	if !slices.ContainsFunc(order, func(n *expr.Node) bool { return n.Func != nil && n.Func.Period > 0 || n.Is("floor") }) {
		return nil
	}
	sh := &shifts{
		sys: s, inputs: s.Defaults(), moved: variables, of: map[*expr.Node]*expr.Node{},
		varies: expr.Dependents(roots, append(s.Vars(), s.Time, s.Run)...),
	}
	for _, n := range order {
		if slices.Contains(variables, n) {
			sh.of[n] = expr.Var("shift", n.Shape)
		} else if slices.ContainsFunc(n.Args, func(arg *expr.Node) bool { return sh.of[arg] != nil }) {
			sh.work += n.Shape.Size()
			if shift := sh.through(n); shift != nil {
				sh.of[n] = expr.Broadcast(shift, n.Shape)
			}
		}
	}
	sh.requireStill(kept...)
	for i, value := range values { // a reset may keep the turns of its own state, or drop them
		shift := sh.orZero(value)
		sh.zero = append(sh.zero, expr.Mul(shift, difference(shift, sh.orZero(targets[i]))))
	}
	return sh
}

func (sh *shifts) orZero(n *expr.Node) *expr.Node {
	if shift := sh.of[n]; shift != nil {
		return shift
	}
	return expr.Zeros(n.Shape)
}

func (sh *shifts) requireStill(nodes ...*expr.Node) {
	for _, n := range nodes {
		sh.zero = append(sh.zero, sh.orZero(n))
	}
}

// through returns the shift of a node from those of its arguments, or nil if it must stay.
func (sh *shifts) through(n *expr.Node) *expr.Node {
	d := make([]*expr.Node, len(n.Args))
	for i, arg := range n.Args {
		d[i] = sh.orZero(arg)
	}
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
		sh.requireStill(n.Args...)
	}
	return nil
}

// sameShift is the relative difference that rounding may leave between equal shifts.
const sameShift = 1e-12

func difference(a, b *expr.Node) *expr.Node {
	d := expr.Sub(a, b)
	return expr.If(expr.AtMost(magnitude(d), expr.Scale(sameShift, magnitude(a))), expr.Number(0), d)
}

// period returns the least multiple of the direction by which the variable can move unnoticed, or 0.
func (sh *shifts) period(variable *expr.Node, direction []float64) float64 {
	values, inputs := map[*expr.Node][]float64{}, sh.inputs
	for _, input := range sh.sys.Inputs {
		values[input.Var], inputs = inputs[:len(input.Default)], inputs[len(input.Default):]
	}
	for _, v := range sh.moved {
		values[sh.of[v]] = make([]float64, v.Shape.Size())
	}
	values[sh.of[variable]] = direction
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
