package lyapunov

import (
	"math"

	"github.com/dynsim/dynsim/expr"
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
	own := len(sys.States)
	extended = sys.Tangent(1).Derive(func(d *model.System) {
		tangents := d.States[own : 2*own]
		along, square := expr.Number(0), expr.Number(0)
		for i, start := range sys.Split(randomDirection(0, sys.Size())) {
			u := tangents[i].Var
			along, square = expr.Add(along, expr.Sum(expr.Mul(u, tangents[i].Rate))), expr.Add(square, expr.Sum(expr.Mul(u, u)))
			tangents[i].Initial = expr.Reshape(expr.Const(start), u.Shape)
		}
		rate, counted := expr.Div(along, square), expr.AtMost(expr.Number(d.Start+transient), d.Time)
		for i, u := range tangents {
			tangents[i].Rate = expr.Sub(u.Rate, expr.Mul(rate, u.Var))
		}
		d.States = append(d.States, model.State{Name: "the growth of the tangent", Var: expr.Var("growth", nil), Rate: expr.Mul(counted, rate), Initial: expr.Number(0)})
		for i, e := range d.Events {
			if len(e.Set) > 0 {
				d.Events[i].Set = renormalised(d.States, own, e.Set, counted)
			}
		}
	})
	growth, from := extended.States[len(extended.States)-1].Var, expr.Number(sys.Start+transient)
	return extended, expr.If(expr.Less(from, sys.Time), expr.Div(growth, expr.Sub(sys.Time, from)), expr.Number(math.NaN())), nil
}

// renormalised makes the resets of an event keep the tangent's length, and add its change to the growth instead.
func renormalised(states []model.State, own int, resets []model.Reset, counted *expr.Node) (kept []model.Reset) {
	values, last := map[int]*expr.Node{}, len(states)-1
	for i := own; i < last; i++ {
		values[i] = states[i].Var
	}
	for _, reset := range resets {
		if values[reset.State] = reset.Value; reset.State < own {
			kept = append(kept, reset)
		}
	}
	square := expr.Number(0)
	for i := own; i < 2*own; i++ {
		square = expr.Add(square, expr.Sum(expr.Mul(values[i], values[i])))
	}
	least := expr.Number(math.Exp(-collapsedSpread))
	length := expr.Max(expr.Apply("sqrt", square), least)
	for i := own; i < last; i++ { // a tangent that is wiped out starts anew
		kept = append(kept, model.Reset{State: i, Value: expr.If(expr.Less(least, length), expr.Div(values[i], length), states[i].Initial)})
	}
	return append(kept, model.Reset{State: last, Value: expr.Add(states[last].Var, expr.Mul(counted, expr.Apply("log", length)))})
}
