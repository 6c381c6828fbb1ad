package basin

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/phase/internal/vector"
)

// stride is the length of a step along a continuum, in widths of the region.
const stride = 1.0 / 64

// mostMembers is the number of rests that are kept of a continuum.
const mostMembers = 128

// project returns the state within reach of x at which a run from there comes to rest, or nil. It takes long steps of
// the implicit Euler method, since Newton's would go far along a nearly neutral direction.
func (r *rests) project(x []float64, reach, fastest float64) []float64 {
	const length, mostSteps = 1e4, 8 // in the fastest time constant
	y := slices.Clone(x)
	if r.vanishes(y, fastest) && r.balances(y) {
		return y
	}
	linear, rate, step := r.linear(fastest/length), make([]float64, len(x)), make([]float64, len(x))
	for range mostSteps {
		if r.rate(rate, y); !linear.Linearize(y) || !linear.Solve(step, rate) {
			break
		}
		if floats.Sub(y, step); !r.flow.Within(x, y, reach) {
			break
		} else if r.vanishes(y, fastest) && r.balances(y) {
			return y
		}
	}
	if r.flow.Jumps {
		return r.slide(x, reach)
	}
	return nil
}

// balances reports whether each rate at x is small beside its own change across the region. In a very stiff system, a
// run that is well on its way is slow beside the fastest rate too.
func (r *rests) balances(x []float64) bool { return r.flow.Norm(r.imbalance(x)) == 0 }

// imbalance returns the rates at x, with 0 for those that balance.
func (r *rests) imbalance(x []float64) []float64 {
	const share = 1e-4
	rate, generic, diagonal := make([]float64, len(x)), make([]float64, len(x)), make([]float64, len(x))
	r.rate(rate, x)
	if r.flow.Norm(rate) == 0 {
		return rate
	}
	r.slope(generic, x, r.generic)
	r.slope(diagonal, x, r.flow.Unit) // a second direction, as the terms of a slope may cancel along one
	for i, v := range rate {
		if math.Abs(v) <= share*max(math.Abs(generic[i]), math.Abs(diagonal[i])) {
			rate[i] = 0
		}
	}
	return rate
}

// onContinuum returns the rest beside x if there are others a stride away, or else nil. The projection of a generic step
// gives a direction along the set, and two more take that: a long one, and a short one that cannot
// reach another isolated rest.
func (r *rests) onContinuum(x []float64) []float64 {
	const leastShare = 1e-3 // of a generic direction, that lies along any given one
	fastest := r.fastestRate(x)
	rest := r.project(x, narrow, fastest)
	if rest == nil {
		return nil
	}
	step := func(direction []float64, length float64) []float64 {
		if next := r.project(vector.Moved(rest, length/r.flow.Norm(direction), direction), 2*length, fastest); next != nil {
			return vector.Difference(next, rest)
		}
		return make([]float64, len(x))
	}
	for _, side := range []float64{1, -1} {
		along := step(vector.Scaled(side, r.generic), stride)
		stays := func(length float64) bool { return r.flow.Norm(step(along, length)) > length/2 }
		if r.flow.Norm(along) > leastShare*stride && stays(stride) && stays(stride*stride) {
			return rest
		}
	}
	return nil
}

// connected reports whether a walk over rests leads from one to another. Each step goes straight towards the goal and is
// projected back, so the walk fails at a gap, but also where the set bends away. It takes at least one step.
func (r *rests) connected(from, to []float64, fastest float64) bool {
	const mostSteps, leastProgress = 8 / stride, 0.01
	remaining := func(x []float64) float64 {
		way := r.flow.Difference(to, x)
		floats.Div(way, r.flow.Unit)
		return floats.Norm(way, 2)
	}
	length := min(stride, r.flow.Distance(from, to)/3)
	for range int(mostSteps) {
		gap := r.flow.Distance(from, to)
		if gap <= max(2.5*length, narrow/10) {
			return true
		}
		next := r.project(vector.Moved(from, length/gap, r.flow.Difference(to, from)), 1.5*length, fastest)
		if next == nil || remaining(next) > remaining(from)*(1-leastProgress*length/gap) {
			return false
		}
		from = next
	}
	return false
}

// nearestMember returns the kept rest of a continuum that is nearest to x.
func (a *Attractor) nearestMember(x []float64, metric vector.Metric) []float64 {
	return a.Members[nearest(a.Members, x, metric)]
}

// continuumAt returns the known continuum on which a run that has stopped at x rests, or Pending. It moves x onto it.
func (c *catalogue) continuumAt(r *rests, x []float64) Label {
	if len(c.continua) == 0 {
		return Pending
	}
	fastest := r.fastestRate(x)
	rest := r.project(x, narrow, fastest)
	if rest == nil {
		return Pending
	}
	type candidate struct {
		label  Label
		member []float64
	}
	candidates := make([]candidate, len(c.continua))
	for i, label := range c.continua {
		candidates[i] = candidate{label, c.attractors[label].nearestMember(rest, r.flow.Metric)}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Compare(r.flow.Distance(rest, a.member), r.flow.Distance(rest, b.member))
	})
	for _, goal := range candidates[:min(len(candidates), mostWalks)] {
		if r.connected(rest, goal.member, fastest) {
			copy(x, rest)
			return goal.label
		}
	}
	return Pending
}

// mostWalks is to how many of the nearest continua a walk is tried.
const mostWalks = 8

// keep adds a rest to a continuum, unless that has enough, or one close by.
func (a *Attractor) keep(rest []float64, metric vector.Metric) {
	if len(a.Members) < mostMembers && !metric.Within(rest, a.nearestMember(rest, metric), stride/2) {
		a.Members = append(a.Members, slices.Clone(rest))
	}
}

// joinContinua relabels each continuum that has turned out to be part of an earlier one, now that more of both is known.
func (c *catalogue) joinContinua(r *rests, labels []Label) {
	earlier := catalogue{attractors: c.attractors}
	for _, label := range c.continua {
		for _, member := range c.attractors[label].Members[:min(len(c.attractors[label].Members), mostWalks)] {
			if whole := earlier.continuumAt(r, slices.Clone(member)); whole != Pending {
				labels[label] = labels[whole]
				joined := &c.attractors[labels[whole]]
				joined.Members = append(joined.Members, c.attractors[label].Members...)
				break
			}
		}
		earlier.continua = append(earlier.continua, label)
	}
}
