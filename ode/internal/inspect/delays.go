package inspect

import (
	"cmp"
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// The past is kept as polynomials, which suit only what is smooth. So a delay is pushed inward, as
// delay(f(x, t), lag) = f(delay(x, lag), t - lag), and its jumps, kinks and switches then stand in the
// rates like any others. Only where there is a lag for each connection does it stop at a smooth
// function, such as tanh(v), which would otherwise be computed once for each connection.

// A Tap is a variable that stands for some elements of a signal, a lag ago.
type Tap struct {
	Var, Lag node
	// Signal is a state or a smooth function of states. Element holds flat positions in it.
	Signal, Element node
	// Now is the present value of those elements, and History their value if t - Lag is before the start.
	Now, History node
}

// Taps returns the taps of a system, and a graph of them for the variable of each of its delays.
// origin stands for the time of the start, and starts for the states there.
func Taps(sys *model.System, origin *expr.Node, starts graph.Vector) (taps []Tap, delayed map[*expr.Node]*expr.Node) {
	delayed, history, all := map[node]node{}, map[node]node{}, map[node]node{}
	for i, state := range sys.States {
		history[state.Var] = expr.Substitute(map[node]node{state.Var: starts[i]}, cmp.Or(state.History, state.Var))[0]
		all[state.Var] = expr.Positions(state.Var.Shape)
	}
	for _, d := range sys.Delays {
		then := sub(sys.Time, d.Lag)
		tap := func(signal, element node) node {
			shape := add(element, d.Lag).Shape
			for _, old := range taps {
				if old.Signal == signal && old.Element == element && old.Lag == d.Lag {
					return old.Var
				}
			}
			before := atTimes(expr.Substitute(history, signal)[0], element, sys.Time, expr.Min(then, origin))
			taps = append(taps, Tap{expr.Var("tap", shape), d.Lag, signal, element, Elements(signal, element), before})
			return taps[len(taps)-1].Var
		}
		if d.Lag.Shape.Size() == 1 {
			earlier := map[node]node{sys.Time: expr.Reshape(then, nil)}
			for _, x := range sys.Vars() {
				if d.Of.DependsOn(x) {
					earlier[x] = expr.Reshape(tap(x, all[x]), x.Shape)
				}
			}
			delayed[d.Var] = expr.Substitute(earlier, d.Of)[0]
			continue
		}
		rough := expr.Dependents([]node{d.Of}, append(graph.Select([]node{d.Of}, IsRough), sys.Time)...)
		moving := expr.Dependents([]node{d.Of}, append(sys.Vars(), sys.Time)...)
		delayed[d.Var] = Pushed(d.Of, expr.Positions(d.Of.Shape), func(n, element node) node {
			switch {
			case n == sys.Time:
				return then
			case !moving[n]:
				return Elements(n, element)
			case picks(n) || n.Op == expr.OpApply && (rough[n] || n.Shape.Size() >= d.Var.Shape.Size()):
				return nil
			}
			return tap(n, element)
		})
	}
	return taps, delayed
}

// Elements returns those of n at some flat positions.
func Elements(n, positions *expr.Node) *expr.Node {
	if all := expr.Positions(n.Shape); positions.Shape.Size() == n.Shape.Size() && slices.Equal(valuesOf(positions), valuesOf(all)) {
		return expr.Reshape(n, positions.Shape)
	}
	return expr.Gather(expr.Flatten(n), positions)
}

func valuesOf(constant node) []float64 {
	value, _ := constant.Value()
	return value.Data
}

// picks reports whether each element of a node is a fixed one of its first argument.
func picks(n node) bool {
	fixed := n.Op == expr.OpGather && !slices.ContainsFunc(n.Args[1:], func(index node) bool { return !index.IsConst() })
	return fixed || n.Op == expr.OpView || n.Op == expr.OpReshape
}

// Pushed returns some elements of n, computed from those of the nodes below it for which leaf
// returns a graph. That must be all but the nodes that are elementwise or pick.
func Pushed(root, element *expr.Node, leaf func(n, element *expr.Node) *expr.Node) *expr.Node {
	done := map[[2]node]node{}
	var push func(n, element node) node
	push = func(n, element node) node {
		key := [2]node{n, element}
		if done[key] == nil {
			done[key] = leaf(n, element)
		}
		switch {
		case done[key] != nil:
		case picks(n):
			sources := n.With(append([]node{expr.Positions(n.Args[0].Shape)}, n.Args[1:]...)...)
			done[key] = push(n.Args[0], Elements(sources, element))
		default:
			done[key] = expr.Apply(n.Func.Name, lists.Map(n.Args, func(arg node) node {
				if arg.Shape.Equal(n.Shape) {
					return push(arg, element)
				}
				return push(arg, Elements(expr.Broadcast(expr.Positions(arg.Shape), n.Shape), element))
			})...)
		}
		return done[key]
	}
	return push(root, element)
}

// atTimes returns some elements of a function of t, each at its own time.
func atTimes(f, element, t, times node) node {
	if times.Shape.Size() == 1 {
		return Elements(expr.Substitute(map[node]node{t: expr.Reshape(times, nil)}, f)[0], element)
	}
	onTime := expr.Dependents([]node{f}, t)
	return Pushed(f, element, func(n, element node) node {
		switch count := times.Shape.Size(); {
		case n == t:
			return times
		case !onTime[n]:
			return Elements(n, element)
		case picks(n) || n.Op == expr.OpApply:
			return nil
		default:
			all := expr.Batch(count, map[node]node{t: expr.Flatten(times)}, n)[0]
			return Elements(all, add(expr.Scale(float64(count), element), expr.Positions(times.Shape)))
		}
	})
}

// UpperBound returns a number that a graph never passes with the default inputs, or +Inf.
func UpperBound(sys *model.System, n *expr.Node) float64 {
	if values := valuesOf(n); values != nil {
		return slices.Max(values)
	}
	boxes := map[node]interval.Box{}
	for _, v := range append(sys.Vars(), sys.Time) {
		boxes[v] = slices.Repeat(interval.Box{interval.Entire()}, v.Shape.Size())
	}
	for _, input := range sys.Inputs {
		boxes[input.Var] = interval.At(input.Default)
	}
	if _, highs := expr.Enclose(boxes, n)[0].Corners(); !math.IsNaN(slices.Max(highs)) {
		return slices.Max(highs)
	}
	return math.Inf(1)
}
