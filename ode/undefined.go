package ode

import (
	"cmp"
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// A comparison with NaN is false, so it would hide a fault such as sqrt(x) > 1 at a negative x. These
// graphs say where that happens. A model that compares nothing which can be NaN pays nothing.

// canMakeNaN reports whether a node may be NaN although its arguments are finite.
func canMakeNaN(n node) bool {
	if n.Is("pow") {
		power, known := n.Args[1].Uniform()
		return !known || power != math.Trunc(power)
	}
	return n.Is("sqrt") || n.Is("log") || n.Is("log1p") || n.Is("atanh") || n.Is("div") && !n.Args[1].IsConst()
}

// undefinedIn returns graphs that are 1 where the roots rest on a comparison with NaN. The branch
// that an "if" does not take, or the second half of an "and" or "or" that is not needed, does not count.
func undefinedIn(roots ...node) vector {
	mayBeNaN, flags := map[node]bool{}, map[node]node{}
	flagOf := func(n node) node { return cmp.Or(flags[n], expr.Zeros(n.Shape)) }
	tested := func(n node) node {
		if mayBeNaN[n] {
			return or(flagOf(n), not(atMost(n, infinity)))
		}
		return flagOf(n)
	}
	for _, n := range expr.Order(roots...) {
		seesNaN := slices.ContainsFunc(n.Args, func(arg node) bool { return mayBeNaN[arg] })
		inherits := slices.ContainsFunc(n.Args, func(arg node) bool { return flags[arg] != nil })
		mayBeNaN[n] = canMakeNaN(n) || seesNaN && !n.IsComparison()
		flag := zero
		switch {
		case n.IsComparison() && n.Args[0] == n.Args[1]: // x == x asks on purpose
		case n.IsComparison() && seesNaN:
			flag = or(tested(n.Args[0]), tested(n.Args[1]))
		case n.Is("if") && (inherits || mayBeNaN[n.Args[0]]):
			flag = or(tested(n.Args[0]), choose(n.Args[0], flagOf(n.Args[1]), flagOf(n.Args[2])))
		case !inherits:
		case n.Op == expr.OpApply:
			for _, arg := range n.Args {
				flag = or(flag, flagOf(arg))
			}
		case n.Op == expr.OpView || n.Op == expr.OpReshape || n.Op == expr.OpConcat:
			flag = n.With(graph.Map(n.Args, flagOf)...)
		default: // every element may depend on every other
			flag = some(graph.Map(n.Args, flagOf)...)
		}
		if !flag.Equals(0) {
			flags[n] = expr.Broadcast(flag, n.Shape)
		}
	}
	return graph.Map(roots, flagOf)
}

// strict returns rates that are NaN where they are undefined, so that no step is accepted there.
func (p *plan) strict(rates vector) vector {
	return rates.Zip(func(rate, undefined node) node {
		if undefined.Equals(0) {
			return rate
		}
		return choose(undefined, num(math.NaN()), rate)
	}, p.undefined)
}

// losesEvent says that a condition is undefined from just after the start of a step to its end. The
// start itself does not tell, since a bounce leaves the state a rounding error past its threshold.
func (p *plan) losesEvent(u *updates, s *method.Trial, accepted node) node {
	const justAfter = 1e-6
	var flags []node
	for _, e := range p.events {
		if e.undefined.Equals(0) {
			continue
		}
		early := p.bind(add(s.T, expr.Scale(justAfter, s.Dt)), s.At(num(justAfter)), e.undefined)[0]
		lost := and(accepted, and(early, p.bind(s.End, s.Next, e.undefined)[0]))
		u.set(s.Live, e.lost, lost)
		flags = append(flags, lost)
	}
	return some(flags...)
}

// failIfEventLost fails a lane whose last step was refused for that, and reports whether it did.
func (in *Integrator) failIfEventLost(i int) bool {
	for _, e := range in.events {
		if e.undefined.Equals(0) {
			continue
		}
		if element := slices.Index(in.machine.Append(nil, e.lost.slot, i), 1); element >= 0 {
			in.fail(i, NotANumber, e.label(element), "the condition of %s compares a value that is not a number from t = %.9g; look in it for 0/0, "+
				"or for a root, logarithm or power of a value that turns negative, and guard that, as in x > 0 and log(x) > 1")
			return true
		}
	}
	return false
}
