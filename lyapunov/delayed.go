package lyapunov

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// With delays a tangent vector is a function on the last stretch of the past, so there is no end of exponents. Lengths
// and angles are measured on samples of that stretch (Farmer, Physica D 4, 1982).

// longestLag returns 0 without delays. It refuses what the tangents of a delayed system do not cover.
func longestLag(sys *model.System) (longest float64, err error) {
	const consequence = "so the model has no Lyapunov exponents here"
	for _, delay := range sys.Delays {
		switch {
		case delay.Lag.DependsOn(append(sys.Vars(), sys.Time)...):
			return 0, expr.Errorf(delay.Pos, "this delay varies with time or the state, %s; make it constant", consequence)
		case len(sys.Events) > 0:
			return 0, expr.Errorf(delay.Pos, "the model has both delays and resets, %s; remove the event %s", consequence, sys.Events[0].Name)
		case switches(append(sys.Rates(), delay.Of), append(sys.Vars(), delay.Var)...):
			return 0, expr.Errorf(delay.Pos, "the model has both delays and rates that switch, %s; use a steep tanh", consequence)
		}
		longest = max(longest, slices.Max(sys.Eval(sys.Start, sys.Initial(), delay.Lag)[0].Data))
	}
	return longest, nil
}

// withDelayedTangents is [model.System.Tangent] for constant delays. The tangents' pasts start as waves of different
// frequencies, since constant ones would span no more directions than the state has.
func withDelayedTangents(sys *model.System, count int, longest float64) *model.System {
	return sys.Derive(func(d *model.System) {
		delayStatesOnly(d)
		directions, columns := map[*expr.Node]*expr.Node{}, map[*expr.Node]*expr.Node{}
		tangentOf := func(v *expr.Node) *expr.Node {
			directions[v] = expr.Var("direction", v.Shape)
			columns[directions[v]] = expr.Var("tangent", slices.Concat(v.Shape, expr.Shape{count}))
			return columns[directions[v]]
		}
		change := func(nodes ...*expr.Node) []*expr.Node {
			return expr.Batch(count, columns, expr.Tangent(directions, nodes...)...)
		}
		rates := d.Rates()
		wave := expr.Apply("cos", expr.Mul(expr.Range(count), expr.Scale(math.Pi/longest, expr.Sub(d.Time, expr.Number(d.Start)))))
		for i, state := range d.States {
			v := tangentOf(state.Var)
			heights := expr.Const(expr.Array{Shape: v.Shape, Data: randomDirection(d.Seed+uint64(i), v.Shape.Size())})
			d.States = append(d.States, model.State{Name: "the tangent of " + state.Name, Var: v, Initial: heights, History: expr.Mul(heights, wave)})
		}
		for _, delay := range d.Delays {
			if delay.Lag.Shape.Size() > 1 {
				delay.Lag = expr.Expand(delay.Lag, len(delay.Lag.Shape))
			}
			delay.Var, delay.Of = tangentOf(delay.Var), change(delay.Of)[0]
			d.Delays = append(d.Delays, delay)
		}
		for i, rate := range change(rates...) {
			d.States[len(rates)+i].Rate = rate
		}
		d.Outputs, d.Energy, d.Family, d.Plots = nil, nil, nil, nil
	})
}

// delayStatesOnly moves the functions within each delay that has an array of lags outside it, as the solver can rescale
// only the past of states.
func delayStatesOnly(d *model.System) {
	var kept []expr.Delay
	replacements := map[*expr.Node]*expr.Node{}
	for _, delay := range d.Delays {
		if delay.Lag.Shape.Size() == 1 {
			kept = append(kept, delay)
			continue
		}
		var past func(n *expr.Node, view func(*expr.Node) *expr.Node) *expr.Node
		past = func(n *expr.Node, view func(*expr.Node) *expr.Node) *expr.Node {
			switch {
			case n == d.Time:
				return expr.Sub(n, delay.Lag)
			case !n.DependsOn(append(d.Vars(), d.Time)...):
				return view(n)
			case n.Op == expr.OpVar:
				kept = append(kept, expr.Delay{Var: expr.Var("past", delay.Var.Shape), Of: view(n), Lag: delay.Lag, Pos: delay.Pos})
				return kept[len(kept)-1].Var
			case n.Op == expr.OpView || n.Op == expr.OpReshape:
				return past(n.Args[0], func(x *expr.Node) *expr.Node { return view(n.With(x)) })
			case n.Op != expr.OpApply:
				panic(expr.Errorf(delay.Pos, "with an array of delays, Lyapunov exponents need what is delayed to be an elementwise function of the states; take sums outside the delay"))
			}
			var args []*expr.Node
			for _, arg := range n.Args {
				args = append(args, past(arg, func(x *expr.Node) *expr.Node { return view(expr.Broadcast(x, n.Shape)) }))
			}
			return expr.Apply(n.Func.Name, args...)
		}
		replacements[delay.Var] = past(delay.Of, func(x *expr.Node) *expr.Node { return x })
	}
	d.Delays = kept
	d.Substitute(replacements)
}
