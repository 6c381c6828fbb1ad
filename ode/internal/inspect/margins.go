package inspect

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// Error control sees only what a stage happens to hit. The graph shows the rest, as margins.

// A margin is a quantity that may fall by room before something happens. With eitherWay, it
// may rise by no more.
type margin struct {
	quantity, room node
	eitherWay      bool
	straight       bool // whether its first derivative is enough to go by
}

// marginsOf returns how far the arguments of jumps or kinks are from changing their branch.
func marginsOf(jumps []node) (margins []margin) {
	for _, jump := range jumps {
		var gap node
		switch u := jump.Args[0]; {
		case jump.Is("floor"):
			margins = append(margins, margin{quantity: u, room: sub(u, jump)}, margin{quantity: expr.Neg(u), room: sub(add(jump, one), u)})
		case jump.Is("lt") || jump.Is("le"):
			gap = choose(jump, jump.Excess(), expr.Neg(jump.Excess()))
		case jump.Op == expr.OpReduce:
			gap = abs(sub(expr.Expand(jump, jump.Axis), u))
		case jump.Is("abs"):
			gap = jump
		case jump.Has(expr.Kink):
			gap = abs(sub(jump.Args[1], u))
		}
		if gap != nil {
			margins = append(margins, margin{quantity: gap, room: gap})
		}
	}
	return margins
}

// withContests adds to jumps the extremes of arrays that they compare for equality, as in argmax.
func withContests(jumps []node) []node {
	ties := slices.DeleteFunc(slices.Clone(jumps), func(n node) bool { return !isEquality(n) })
	return slices.Concat(jumps, graph.Select(ties, func(n node) bool { return n.Op == expr.OpReduce && n.Has(expr.Kink) }))
}

// features returns margins that keep a step from passing over a bump or an edge in the
// roots. Such shapes come from functions that are flat except where their argument is near
// 0, so it is enough to approach that place by halves, for the arguments that are watched.
// Waves are followed only inside such a function, a jump or a kink: error control sees the others.
func features(roots []node, watched map[node]bool) (margins []margin) {
	var inner []node
	halfRadian := num(0.5)
	approach := func(u, quantity, room node) {
		if watched[u] {
			margins = append(margins, margin{quantity: quantity, room: room, eitherWay: true})
			inner = append(inner, u)
		}
	}
	byHalves := func(u node) node { return expr.Scale(0.5, abs(u)) }
	for _, n := range expr.Order(roots...) {
		switch {
		case !watched[n]:
		case n.IsComparison() && n.Args[0] == n.Args[1]: // x == x asks for NaN, and has no threshold to pass
		case IsRough(n):
			inner = append(inner, n.Args...)
		case n.Has(expr.EdgeAtZero):
			approach(n.Args[0], n.Args[0], expr.Max(one, byHalves(n.Args[0])))
		case n.Is("div"):
			approach(n.Args[1], n.Args[1], byHalves(n.Args[1]))
		case n.Is("pow"):
			base, exponent := n.Args[0], mul(n.Args[1], expr.Apply("log", abs(n.Args[0])))
			approach(n.Args[1], exponent, expr.Max(one, byHalves(exponent)))
			const steep = 8 // a power above which a Hill function has an edge
			power, known := n.Args[1].Uniform()
			if !known || math.Abs(power) > steep {
				approach(base, exponent, expr.Max(one, byHalves(exponent)))
			}
			if power < 0 {
				approach(base, base, byHalves(base))
			}
		}
	}
	for _, n := range expr.Order(inner...) {
		if watched[n] && isWave(n) {
			margins = append(margins, margin{quantity: n.Args[0], room: halfRadian, eitherWay: true})
		}
	}
	return margins
}

// driven returns the nodes in which a bump can come unannounced, as they depend on the time, on
// a state that runs like a clock, or on a function of the state that rises and falls.
func driven(roots []node, t node, x, rates vector) map[node]bool {
	sources, onState := []node{t}, expr.Dependents(slices.Concat(roots, rates), x...)
	for i, rate := range rates {
		if !onState[rate] && !rate.Equals(0) {
			sources = append(sources, x[i])
		}
	}
	for _, n := range expr.Order(roots...) {
		isSquare := n.Is("square") || n.Is("mul") && onState[n.Args[0]] && onState[n.Args[1]]
		if onState[n] && (isWave(n) || isSquare || n.Is("pow") || n.Is("abs")) {
			sources = append(sources, n)
		}
	}
	return expr.Dependents(roots, sources...)
}

func quantities(margins []margin) []node {
	return lists.Map(margins, func(m margin) node { return m.quantity })
}

// reach returns how far variables can go at the given speeds before a margin is used up,
// judging by two derivatives and taking the second at its worst. Up to a horizon that is not +Inf, the third may worsen it.
func reach(margins []margin, along map[node]node, horizon node) node {
	first := graph.Slopes(along, quantities(margins)...)
	second := graph.Slopes(along, first...)
	bends := vector(lists.Map(second, abs))
	if !horizon.Equals(math.Inf(1)) {
		third := vector(lists.Map(graph.Slopes(along, second...), abs))
		bends = bends.Plus(third.Times(expr.Scale(1./3, horizon)))
	}
	var times []node
	for i, m := range margins {
		if first[i].Equals(0) {
			continue
		}
		room := expr.Max(m.room, zero) // a fused difference may be negative where its comparison has not yet changed
		fall, bend := expr.Neg(first[i]), bends[i]
		if m.straight {
			bend = zero
		}
		if m.eitherWay {
			fall = abs(fall)
		}
		// The first root of room - fall*time - bend*time²/2, in the form that does not cancel.
		root := graph.Sqrt(add(graph.Square(fall), mul(expr.Scale(2, bend), room)))
		time := choose(less(zero, fall), div(expr.Scale(2, room), add(root, fall)), div(sub(root, fall), bend))
		if bend.Equals(0) {
			time = div(room, expr.Max(fall, zero))
		}
		if m.eitherWay {
			times = append(times, positive(time)) // a pole is for error control to report
		} else {
			times = append(times, choose(atMost(zero, time), time, infinity))
		}
	}
	return graph.Least(times...)
}

// positive returns x where that is above 0, and otherwise +Inf, also for NaN.
func positive(x node) node { return choose(less(zero, x), x, infinity) }
