package inspect

import (
	"maps"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// Motion is a system's variables and how they move.
type Motion struct {
	T        node
	X, Rates graph.Vector // the variables after the last rate are delayed
	// Slopes has those of T and X. If it is Curved, it also has estimates of their own.
	Slopes map[node]node
	Curved bool
	// Overshoot is how far past a jump or a kink a step may end.
	Overshoot node
	// Tolerated has a move of X by about its tolerance. A step may pass a kink by what that changes
	// too, since the argument of a steep ramp cannot be placed more finely than the state is rounded.
	Tolerated map[node]node
}

// TimeToBump returns the longest step that cannot miss a bump or a window in the roots. If
// the motion is curved, steps also close in on the kinks of ordinary states.
func (m Motion) TimeToBump(roots []*expr.Node) *expr.Node {
	moving, curved := expr.Dependents(roots, append(slices.Clone(m.X), m.T)...), driven(roots, m.T, m.X, m.Rates)
	margins := marginsOf(graph.Select(roots, func(n node) bool { return n.Has(expr.Kink) && (curved[n] || m.Curved && moving[n]) }))
	for i, blur := range graph.Slopes(m.Tolerated, quantities(margins)...) {
		margins[i].room = add(margins[i].room, add(m.Overshoot, abs(blur)))
	}
	smooth := features(roots, moving)
	curved = driven(quantities(smooth), m.T, m.X, m.Rates)
	for i := range smooth {
		smooth[i].straight = !curved[smooth[i].quantity]
	}
	return reach(append(margins, smooth...), m.Slopes, infinity)
}

// HasKinks reports whether the roots have a kink that depends on one of the variables.
func HasKinks(roots, variables []*expr.Node) bool {
	moving := expr.Dependents(roots, variables...)
	return slices.ContainsFunc(expr.Order(roots...), func(n node) bool { return moving[n] && n.Has(expr.Kink) })
}

// TimeToJump returns a step that ends just short of the next of some jumps, judging by the present
// slope, or that just crosses it if it is near. That takes fewer steps than to find the jump by
// rejections, and does not miss a narrow window of the state.
func (m Motion) TimeToJump(jumps []*expr.Node) *expr.Node {
	const justShort = 0.98
	var times []node
	margins := marginsOf(withContests(jumps))
	for i, rise := range graph.Slopes(m.Slopes, quantities(margins)...) {
		room := margins[i].room
		distance := choose(less(room, m.Overshoot), add(room, m.Overshoot), expr.Scale(justShort, room))
		times = append(times, positive(div(distance, expr.Neg(rise))))
	}
	return graph.Least(times...)
}

// TimeToChange returns how far t can advance, up to a longest way, before one of some jumps, which depend on it alone, may change.
func TimeToChange(jumps []*expr.Node, t, longest *expr.Node) *expr.Node {
	margins := append(marginsOf(withContests(jumps)), features(jumps, expr.Dependents(jumps, t))...)
	return expr.Min(reach(margins, map[node]node{t: one}, longest), longest)
}

// MayChange returns flags for the jumps that a straight move of some variables may reach.
func MayChange(jumps []*expr.Node, moves map[*expr.Node]*expr.Node) (flags []*expr.Node) {
	moving := expr.Dependents(jumps, slices.Collect(maps.Keys(moves))...)
	margins := append(marginsOf(jumps), features(jumps, moving)...)
	for i, change := range graph.Slopes(moves, quantities(margins)...) {
		fall := expr.Neg(change)
		if margins[i].eitherWay {
			fall = abs(change)
		}
		flags = append(flags, less(margins[i].room, fall))
	}
	return flags
}
