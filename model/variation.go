package model

import (
	"maps"
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// A variation writes formulas for one tangent vector, and then applies them to all columns.
type variation struct {
	sys        *System
	width      int
	directions []*expr.Node              // the change in each state
	lastReset  *expr.Node                // the change in the time of the last reset
	ofInputs   map[*expr.Node]*expr.Node // from an input to its change
	columns    map[*expr.Node]*expr.Node // from each of those changes to its values in all columns
}

func newVariation(sys *System, count int, inputs []int) *variation {
	v := &variation{sys: sys, width: count + len(inputs), ofInputs: map[*expr.Node]*expr.Node{}, columns: map[*expr.Node]*expr.Node{}}
	direction := func(shape expr.Shape) *expr.Node {
		one := expr.Var("direction", shape)
		v.columns[one] = expr.Var("tangent", slices.Concat(shape, expr.Shape{v.width}))
		return one
	}
	for _, state := range sys.States {
		v.directions = append(v.directions, direction(state.Var.Shape))
	}
	v.lastReset = direction(nil)
	first := 0
	for _, input := range sys.Inputs {
		size := len(input.Default)
		units := make([]float64, size*v.width)
		for k, position := range inputs {
			if element := position - first; element >= 0 && element < size {
				units[element*v.width+count+k] = 1
			}
		}
		if slices.Contains(units, 1) {
			one := direction(input.Var.Shape)
			v.ofInputs[input.Var], v.columns[one] = one, expr.Const(expr.Array{Shape: v.columns[one].Shape, Data: units})
		}
		first += size
	}
	return v
}

// change returns the change in the nodes when the inputs, the states and, unless that is nil, the time change.
func (v *variation) change(nodes, states []*expr.Node, time *expr.Node) []*expr.Node {
	changes := v.sys.directions(time, states)
	maps.Copy(changes, v.ofInputs)
	return expr.Tangent(changes, nodes...)
}

func (v *variation) columnsOf(nodes ...*expr.Node) []*expr.Node {
	return expr.Batch(v.width, v.columns, nodes...)
}

// A neighbouring run meets a threshold a little later or earlier, and spends that time under the
// other rates. The formulas here add that to a tangent vector.

// onThreshold is the relative distance within which a state counts as on a threshold. The solver
// locates crossings far more closely, and a reset that jumps over one lands far further off.
const onThreshold = 1e-7

// jumpsIn returns the comparisons and floors under the roots that can switch for one run sooner than for its neighbour.
func (v *variation) jumpsIn(roots ...*expr.Node) []*expr.Node {
	sources := slices.AppendSeq(v.sys.Vars(), maps.Keys(v.ofInputs))
	varies := expr.Dependents(roots, sources...)
	return slices.DeleteFunc(thresholdsIn(roots...), func(n *expr.Node) bool { return !varies[n] })
}

func thresholdsIn(roots ...*expr.Node) []*expr.Node {
	return slices.DeleteFunc(expr.Order(roots...), func(n *expr.Node) bool { return !n.Is("lt") && !n.Is("le") && !n.Is("floor") })
}

// A crossing describes each element of a threshold, with 1 in here where the state is on it.
// delay is how much later the neighbouring run gets there, and 0 elsewhere.
type crossing struct{ here, delay *expr.Node }

// crossingOf takes the run to arrive with the given rates.
func (v *variation) crossingOf(threshold *expr.Node, rates []*expr.Node) crossing {
	side, other := threshold.Args[0], threshold.Args[len(threshold.Args)-1]
	if threshold.Is("floor") {
		other = expr.Apply("floor", expr.Add(side, expr.Number(0.5)))
	}
	gap := expr.Sub(side, other)
	speed := expr.Tangent(v.sys.directions(expr.Number(1), rates), gap)[0]
	size := expr.Add(magnitude(other), magnitude(expr.Mul(speed, v.sys.Time)))
	here := expr.And(speed, expr.AtMost(magnitude(gap), expr.Scale(onThreshold, size)))
	offset := v.change([]*expr.Node{gap}, v.directions, nil)[0]
	return crossing{here, expr.If(here, expr.Neg(expr.Div(offset, speed)), expr.Number(0))}
}

func magnitude(x *expr.Node) *expr.Node { return expr.Apply("abs", x) }

func (c crossing) where(mask *expr.Node) crossing {
	return crossing{expr.Mul(mask, c.here), expr.Mul(mask, c.delay)}
}

func (c crossing) plus(other crossing) crossing {
	return crossing{expr.Add(c.here, other.here), expr.Add(c.delay, other.delay)}
}

func (c crossing) total() crossing { return crossing{expr.Sum(c.here), expr.Sum(c.delay)} }

// meanDelay returns otherwise where nothing is on a threshold.
func (c crossing) meanDelay(otherwise *expr.Node) *expr.Node {
	return expr.If(c.here, expr.Div(c.delay, c.here), otherwise)
}

func noCrossing() crossing { return crossing{expr.Number(0), expr.Number(0)} }

// throughReset adds the saltation to an event. An event that another one sets off is on no threshold, and takes over
// that one's delay. Elements that fire together each keep their own.
func (v *variation) throughReset(e Event) Event {
	s := v.sys
	e.Fired = expr.Var("fired", e.When.Shape)
	before, met := s.Rates(), noCrossing()
	for _, threshold := range thresholdsIn(e.When) {
		c := v.crossingOf(threshold, before)
		if !fits(threshold.Shape, e.When.Shape) {
			c = c.total()
		}
		met = met.plus(c)
	}
	met = met.where(e.Fired)
	delay := met.total().meanDelay(v.lastReset)

	reset, substitutes := s.Vars(), map[*expr.Node]*expr.Node{}
	for _, r := range e.Set {
		old, fired := s.States[r.State].Var, e.Fired
		if len(old.Shape) == 0 {
			fired = expr.ReduceAll("max", fired)
		}
		reset[r.State] = expr.If(fired, r.Value, old)
		substitutes[old] = reset[r.State]
	}
	after := expr.Substitute(substitutes, before...)
	delays, arrival := make([]*expr.Node, len(before)), make([]*expr.Node, len(before))
	for i, rate := range before {
		if delays[i] = delay; rate.Shape.Equal(e.When.Shape) {
			delays[i] = met.meanDelay(delay)
		}
		arrival[i] = expr.Add(v.directions[i], expr.Mul(rate, delays[i]))
	}
	tangents := v.change(reset, arrival, delay)
	for i, rate := range after {
		tangents[i] = expr.Sub(tangents[i], expr.Mul(rate, delays[i]))
	}
	e.Set = append(e.Set, v.resets(e, append(tangents, delay))...)
	return e
}

// resets gives the tangents, and then the delay of the last reset, new values if the event fires.
func (v *variation) resets(e Event, values []*expr.Node) (resets []Reset) {
	old, fired := append(slices.Clone(v.directions), v.lastReset), expr.ReduceAll("max", e.Fired)
	for i, value := range values {
		values[i] = expr.If(fired, value, old[i])
	}
	for i, columns := range v.columnsOf(values...) {
		if values[i] != old[i] {
			resets = append(resets, Reset{len(v.sys.States) + i, columns})
		}
	}
	return resets
}

// throughJumps returns an event that fires whenever one of the jumps of the rates switches, either way. It is one event,
// so that the two comparisons of a sign switch together.
func (v *variation) throughJumps(jumps []*expr.Node) Event {
	var odd []*expr.Node
	for _, jump := range jumps {
		if jump.Is("floor") {
			jump = expr.Less(expr.Scale(2, expr.Apply("floor", expr.Scale(0.5, jump))), jump)
		}
		odd = append(odd, jump)
	}
	all := expr.Flatten(odd...)
	e := Event{Name: "a jump of the rates", When: expr.Stack(all, expr.Not(all))}
	e.Fired = expr.Var("fired", e.When.Shape)

	switched, earlier := map[*expr.Node]*expr.Node{}, map[*expr.Node]*expr.Node{}
	eitherWay, first := expr.Reduce("max", e.Fired, 0), 0
	for _, jump := range jumps {
		switched[jump] = expr.Reshape(expr.Slice(eitherWay, 0, first, first+jump.Shape.Size()), jump.Shape)
		earlier[jump] = expr.If(switched[jump], otherSide(jump), jump)
		first += jump.Shape.Size()
	}
	after := v.sys.Rates()
	before := expr.Substitute(earlier, after...)
	crossings, met := map[*expr.Node]crossing{}, noCrossing()
	for _, jump := range jumps {
		crossings[jump] = v.crossingOf(jump, before).where(switched[jump])
		met = met.plus(crossings[jump].total())
	}
	delay := met.meanDelay(expr.Number(0))

	// Where several thresholds are met at once, each one's own delay enters through the slope of the rates in that jump.
	surplus := map[*expr.Node]*expr.Node{}
	for jump, c := range crossings {
		surplus[jump] = expr.Mul(expr.Sub(earlier[jump], jump), expr.Sub(c.meanDelay(delay), delay))
	}
	tangents := expr.Tangent(surplus, after...)
	for i, correction := range tangents {
		saltation := expr.Mul(expr.Sub(before[i], after[i]), delay)
		tangents[i] = expr.Add(v.directions[i], expr.Add(saltation, correction))
	}
	e.Set = v.resets(e, tangents)
	return e
}

// otherSide returns the value that a jump has just across its nearest threshold.
func otherSide(jump *expr.Node) *expr.Node {
	if !jump.Is("floor") {
		return expr.Not(jump)
	}
	fraction := expr.Sub(jump.Args[0], jump)
	return expr.Add(jump, expr.If(expr.Less(fraction, expr.Number(0.5)), expr.Number(-1), expr.Number(1)))
}
