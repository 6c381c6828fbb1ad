package inspect

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// Thresholds returns the comparisons of the state x with < or <= that a condition is made of.
func Thresholds(when *expr.Node, x graph.Vector) []*expr.Node {
	return slices.DeleteFunc(Jumps([]node{when}, x), func(n node) bool { return !n.Is("lt") && !n.Is("le") })
}

// Excess returns how far a threshold is passed. It is negative while the comparison is false.
func Excess(threshold *expr.Node) *expr.Node { return sub(threshold.Args[1], threshold.Args[0]) }

// LandsOn reports whether the reset of an event puts the state exactly on a threshold of its
// condition, from wherever beyond it. It tries random states, so that the spelling does not matter.
func LandsOn(sys *model.System, event model.Event, threshold *expr.Node) bool {
	const rounding = 1e-14
	after := map[node]node{}
	for _, r := range event.Set {
		after[sys.States[r.State].Var] = r.Value
	}
	before := Excess(threshold)
	graphs := []node{before, expr.Substitute(after, before)[0]}
	if value, known := graphs[1].Uniform(); known { // rounding is judged by the threshold's distance from 0
		offset, _ := expr.Substitute(vector(sys.Vars()).Bindings(sys.Time, zero, vector(sys.Vars()).Zeros()), before)[0].Uniform()
		return math.Abs(value) <= rounding*math.Abs(offset)
	}
	random, passed := rand.New(rand.NewPCG(1, 1)), false
	for _, scale := range []float64{1, -1, 1e6, -1e6} {
		values := map[node][]float64{}
		for _, v := range graph.Select(graphs, func(n node) bool { return n.Op == expr.OpVar }) {
			values[v] = graph.Map(make([]float64, v.Shape.Size()), func(float64) float64 { return scale * (1 + random.Float64()) })
		}
		for _, input := range sys.Inputs {
			values[input.Var] = input.Default
		}
		excess := expr.Eval(values, graphs...)
		for i, was := range excess[0].Data {
			if was > 0 && !(math.Abs(excess[1].Data[i]) <= rounding*(was+math.Abs(scale))) {
				return false
			}
			passed = passed || was > 0
		}
	}
	return passed
}

// A Floor is a threshold that an event's reset lands on, as in "when: w < 0, set: {w: 0}". The event would
// fire without end, and in that limit the threshold holds the state back for as long as it pushes.
type Floor struct {
	Threshold node
	// Bound is the comparison that is held back, which is the threshold itself unless the floor is a Contact. That has a
	// reset which stops the state dead, as {h: 0, u: 0} does. It holds the speed at 0 while the state is on the threshold.
	Bound   node
	Contact bool
	// Normal is the move of the states that raises the bound's excess by 1, in the direction that the reset takes back.
	Normal graph.Vector
}

// Floors returns those of an event.
func Floors(sys *model.System, event model.Event) (floors []Floor) {
	if event.Stop || event.Fired != nil {
		return nil
	}
	for _, threshold := range Thresholds(event.When, sys.Vars()) {
		if inverted := expr.Substitute(map[node]node{threshold: one}, event.When)[0].Equals(0); inverted {
			continue
		}
		tested := holdingResets(sys, event, threshold)
		if tested == nil {
			continue
		}
		speed := graph.Slopes(vector(sys.Vars()).Bindings(sys.Time, one, sys.Rates()), Excess(threshold))[0]
		turnsAround := slices.ContainsFunc(event.Set, func(r model.Reset) bool {
			x := sys.States[r.State].Var
			return speed.DependsOn(x) && !threshold.DependsOn(x)
		})
		f := Floor{Threshold: threshold, Bound: threshold, Contact: turnsAround}
		if turnsAround {
			if sys.Noisy() || !IsFlat(sys, threshold) || !IsFlat(sys, speed) { // a state would drift off it
				continue
			}
			f.Bound = less(zero, speed)
			tested = slices.DeleteFunc(holdingResets(sys, event, f.Bound), func(r model.Reset) bool { return slices.Contains(tested, r) })
		}
		if len(tested) > 0 {
			f.Normal = normalOf(sys.Vars(), tested, Excess(f.Bound))
			floors = append(floors, f)
		}
	}
	return floors
}

// IsFlat reports whether each element of a threshold is a fixed level of one element of a state.
func IsFlat(sys *model.System, threshold *expr.Node) bool {
	tested := slices.DeleteFunc(append(sys.Vars(), sys.Time), func(v node) bool { return !threshold.DependsOn(v) })
	return len(tested) == 1 && tested[0].Shape.Equal(threshold.Shape)
}

// holdingResets returns an event's resets of the states that a threshold tests, if they put each element on it.
func holdingResets(sys *model.System, event model.Event, threshold node) (tested []model.Reset) {
	for _, r := range event.Set {
		x := sys.States[r.State].Var
		if !threshold.DependsOn(x) {
			continue
		}
		if byElement := threshold.Shape.Equal(x.Shape) && isElementwise(threshold, x); len(threshold.Shape) > 0 && !byElement {
			return nil
		}
		tested = append(tested, r)
	}
	if tested == nil || !LandsOn(sys, event, threshold) {
		return nil
	}
	return tested
}

func normalOf(x vector, resets []model.Reset, excess node) vector {
	move, slopes := x.Zeros(), vector(expr.Gradients(expr.Sum(excess), x...))
	along := func(move vector, roots ...node) vector { return graph.Slopes(x.Bindings(nil, nil, move), roots...) }
	if only := resets[0].State; len(resets) == 1 && x[only].Shape.Equal(excess.Shape) {
		move[only] = div(one, slopes[only])
		return move
	}
	// The derivative of the reset is taken a little beyond the threshold, where it may have a kink.
	const little = 1e-7
	outward := x.Zeros()
	for _, r := range resets {
		outward[r.State] = slopes[r.State]
	}
	beyond := x.Plus(outward.Times(div(expr.Scale(little, x.Zip(mul, outward).Norm()), graph.Square(outward.Norm()))))
	for _, r := range resets {
		move[r.State] = sub(outward[r.State], expr.Substitute(x.Bindings(nil, nil, beyond), along(outward, r.Value)...)[0])
	}
	rise := along(move, excess)[0]
	for _, r := range resets {
		move[r.State] = div(move[r.State], rise)
	}
	return move
}

// isElementwise reports whether each element of n depends on x through at most one element.
func isElementwise(n, x node) bool {
	onX, views := expr.Dependents([]node{n}, x), 0
	for _, part := range expr.Order(n) {
		switch {
		case !onX[part] || part == x:
		case part.Op == expr.OpView || part.Op == expr.OpReshape:
			views++
		case part.Op != expr.OpApply:
			return false
		case slices.Contains(part.Args, x) && views > 0:
			views++
		}
	}
	return views <= 1
}

// Variance returns how fast independent noises on the elements of x spread each element of n.
func Variance(n *expr.Node, x, noise graph.Vector) *expr.Node {
	total := zero
	for i, v := range x {
		switch {
		case noise[i].Equals(0) || !n.DependsOn(v):
		case isElementwise(n, v):
			total = add(total, graph.Square(graph.Slopes(map[node]node{v: noise[i]}, n)[0]))
		case len(n.Shape) == 0:
			total = add(total, expr.Sum(graph.Square(mul(expr.Grad(n, v), noise[i]))))
		default:
			squares := graph.Square(mul(expr.Jacobian(n, v), noise[i]))
			total = add(total, expr.Reduce("add", expr.Reshape(squares, append(slices.Clone(n.Shape), v.Shape.Size())), len(n.Shape)))
		}
	}
	return total
}
