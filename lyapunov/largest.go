package lyapunov

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/model"
)

// WithLargestExponent returns a system that measures its own largest exponent, for ensembles of runs. The value of the
// graph exponent at the end of a run is the estimate over the time after the transient. Noise must be additive.
//
// The system's states are followed by a tangent vector u that turns as a small disturbance would but keeps its length,
//
//	u' = J u - g u,  g = u'Ju / u'u,
//
// and by the integral of g. So nothing is renormalised from outside, and runs stay in native code. If the rates jump,
// one event comes before the system's own.
func WithLargestExponent(sys *model.System, transient float64) (extended *model.System, exponent *expr.Node, err error) {
	defer expr.Catch(&err)
	for _, state := range sys.States {
		if state.Noise != nil && state.Noise.DependsOn(sys.Vars()...) {
			return nil, nil, expr.Errorf(expr.Pos{}, "the noise of %s depends on the state, and the largest exponent needs additive noise", state.Name)
		}
	}
	tangent := sys.Tangent(1)
	f, err := field.New(sys)
	if err != nil {
		return nil, nil, err
	}
	own, units := len(sys.States), sys.Split(naturalUnits(f, sys.Initial()))
	inner := func(a, b func(i int) *expr.Node) *expr.Node { // of two tangents, in those units
		sum := expr.Number(0)
		for i, unit := range units {
			weights := expr.Number(unit.Data[0])
			if slices.Min(unit.Data) < slices.Max(unit.Data) {
				weights = expr.Reshape(expr.Const(unit), a(i).Shape)
			}
			sum = expr.Add(sum, expr.Sum(expr.Mul(expr.Div(a(i), weights), expr.Div(b(i), weights))))
		}
		return sum
	}
	extended = tangent.Derive(func(d *model.System) {
		tangents := d.States[own : 2*own]
		for i, start := range sys.Split(randomDirection(0, sys.Size())) {
			tangents[i].Initial = expr.Reshape(expr.Mul(expr.Const(start), expr.Const(units[i])), tangents[i].Var.Shape)
		}
		u, change := func(i int) *expr.Node { return tangents[i].Var }, func(i int) *expr.Node { return tangents[i].Rate }
		rate, counted := expr.Div(inner(u, change), inner(u, u)), expr.AtMost(expr.Number(d.Start+transient), d.Time)
		for i, u := range tangents {
			tangents[i].Rate = expr.Sub(u.Rate, expr.Mul(rate, u.Var))
		}
		d.States = append(d.States, model.State{Name: "the growth of the tangent", Var: expr.Var("growth", nil), Rate: expr.Mul(counted, rate), Initial: expr.Number(0)})
		for i, e := range d.Events {
			if len(e.Set) > 0 {
				d.Events[i].Set = renormalised(d.States, own, e.Set, counted, inner)
			}
		}
	})
	growth, from := extended.States[len(extended.States)-1].Var, expr.Number(sys.Start+transient)
	return extended, expr.If(expr.Less(from, sys.Time), expr.Div(growth, expr.Sub(sys.Time, from)), expr.Number(math.NaN())), nil
}

// An innerProduct takes two tangents, each given state by state.
type innerProduct func(a, b func(state int) *expr.Node) *expr.Node

// renormalised makes the resets of an event keep the tangent's length, and add its change to the growth instead.
func renormalised(states []model.State, own int, resets []model.Reset, counted *expr.Node, inner innerProduct) (kept []model.Reset) {
	values, last := map[int]*expr.Node{}, len(states)-1
	for i := own; i < last; i++ {
		values[i] = states[i].Var
	}
	for _, reset := range resets {
		if values[reset.State] = reset.Value; reset.State < own {
			kept = append(kept, reset)
		}
	}
	u := func(i int) *expr.Node { return values[own+i] }
	least := expr.Number(math.Exp(-collapsedSpread))
	length := expr.Max(expr.Apply("sqrt", inner(u, u)), least)
	for i := own; i < last; i++ { // a tangent that is wiped out starts anew
		kept = append(kept, model.Reset{State: i, Value: expr.If(expr.Less(least, length), expr.Div(values[i], length), states[i].Initial)})
	}
	return append(kept, model.Reset{State: last, Value: expr.Add(states[last].Var, expr.Mul(counted, expr.Apply("log", length)))})
}
