package inspect

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// Where 0 is a rest that states cannot leave by themselves, they may decay far below any
// absolute tolerance and then grow back: a species in a competition does, and so does an
// oscillation that passes slowly through a Hopf point. When they return depends on how small
// they got, so the default tolerance follows them all the way down.

// Ceilings returns, for each state, the largest magnitude that its absolute tolerance may be a share of.
func Ceilings(sys *model.System) graph.Vector {
	const mostInGroups = 24
	alone := loneVariables(sys)
	var candidates []model.State
	if len(sys.States) <= mostInGroups {
		candidates = resting(sys.States)
	}
	return lists.Map(sys.States, func(s model.State) node {
		if alone[s.Rate] == s.Var {
			return infinity // by itself, an element can only fall or only rise
		}
		if (zeros{states: map[node]bool{s.Var: true}, elementwise: true}).vanish(s.Rate) {
			return zero
		}
		if !slices.Contains(candidates, s) {
			return infinity
		}
		group := smallestGroup(candidates, s)
		if !drivenFromOutside(sys, group) {
			return infinity
		}
		return vector(lists.Map(group, func(member model.State) node { return member.Var })).Norm()
	})
}

// loneVariables maps each node that is an elementwise function of one state, or of t, to that variable.
func loneVariables(sys *model.System) map[node]node {
	delayed := lists.Map(sys.Delays, func(d expr.Delay) node { return d.Var })
	alone, moving := map[node]node{}, expr.Dependents(sys.Rates(), slices.Concat(sys.Vars(), delayed, []node{sys.Time})...)
	for _, n := range expr.Order(sys.Rates()...) {
		args := slices.DeleteFunc(slices.Clone(n.Args), func(arg node) bool { return !moving[arg] })
		sources := slices.Compact(lists.Map(args, func(arg node) node { return alone[arg] }))
		if n.Op == expr.OpVar {
			alone[n] = n
		} else if n.Op == expr.OpApply && len(sources) == 1 {
			alone[n] = sources[0]
		}
	}
	return alone
}

// smallestGroup returns a few of the candidates, s among them, that stay at 0 once they are all there.
func smallestGroup(candidates []model.State, s model.State) []model.State {
	group := candidates
	for _, other := range candidates {
		without := slices.DeleteFunc(slices.Clone(group), func(member model.State) bool { return member == other })
		if smaller := resting(without); slices.Contains(smaller, s) {
			group = smaller
		}
	}
	return group
}

// resting returns the most of some states whose rates are all 0 when they are.
func resting(states []model.State) []model.State {
	for {
		z := zeros{states: map[node]bool{}}
		for _, s := range states {
			z.states[s.Var] = true
		}
		kept := slices.DeleteFunc(slices.Clone(states), func(s model.State) bool { return !z.vanish(s.Rate) })
		if len(kept) == len(states) {
			return kept
		}
		states = kept
	}
}

func drivenFromOutside(sys *model.System, group []model.State) bool {
	outside := []node{sys.Time}
	for _, s := range sys.States {
		if !slices.Contains(group, s) {
			outside = append(outside, s.Var)
		}
	}
	return slices.ContainsFunc(group, func(s model.State) bool { return s.Rate.DependsOn(outside...) })
}

// zeros finds what is proportional to some states as they near 0. It allows no cancellation,
// as in exp(x) - 1, since that leaves rounding errors far above the states.
type zeros struct {
	states      map[node]bool // it also remembers the nodes seen
	elementwise bool          // each element must vanish with its own
}

func (z zeros) vanish(n node) bool {
	if _, seen := z.states[n]; !seen {
		z.states[n] = z.follow(n)
	}
	return z.states[n]
}

func (z zeros) follow(n node) bool {
	all := func(args []node) bool {
		return !slices.ContainsFunc(args, func(arg node) bool { return !z.vanish(arg) })
	}
	switch {
	case len(n.Args) == 0 || n.IsConst():
		return n.Equals(0)
	case n.Op == expr.OpCall || n.Op != expr.OpApply && z.elementwise:
		return false
	case n.Is("mul") || n.Op == expr.OpDot:
		return slices.ContainsFunc(n.Args, z.vanish)
	case n.Is("div"):
		return z.vanish(n.Args[0]) && !z.vanish(n.Args[1])
	case n.Is("pow"):
		power, _ := n.Args[1].Uniform()
		return power >= 1 && z.vanish(n.Args[0])
	case n.Is("if"):
		return all(n.Args[1:])
	case n.Op == expr.OpGather:
		return z.vanish(n.Args[0])
	case n.Op != expr.OpApply || n.Is("add") || n.Is("sub") || n.Is("min") || n.Is("max"):
		return all(n.Args)
	}
	return n.Has(expr.ZeroAtZero) && z.vanish(n.Args[0])
}
