package orbit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/continuation"
)

// followBranchings follows the families that start at the period doublings and branch points found so far.
func (v *familySearch) followBranchings() {
	for ; len(v.branchings) > 0 && v.goesOn(); v.branchings = v.branchings[1:] {
		if o := v.branchings[0]; v.visible(o) && !v.joined(o.crossing) {
			v.branchOff(o)
		}
	}
}

// visible leaves out the doublings at the end of a stable part that is too narrow to see, and keeps half of the work
// for the families that runs find.
func (v *familySearch) visible(o branching) bool {
	const narrowest, mostWork = 1e-4, 0.5 // shares of the range and of the budget
	members := o.parent.members
	at := slices.IndexFunc(members, func(m member) bool { return m.cycle == o.member })
	if at < 0 || v.spent() > mostWork {
		return false
	}
	from, to := at, at
	for from > 0 && members[from-1].unstable == 0 {
		from--
	}
	for to < len(members)-1 && members[to+1].unstable == 0 {
		to++
	}
	return o.kind == BranchPoint || math.Abs(v.share(members[to].cycle)-v.share(members[from].cycle)) > narrowest
}

// joined reports whether the family that starts at a crossing has been followed to it from its other end.
func (v *familySearch) joined(c crossing) bool {
	const sameValue, samePeriod = 1e-4, 0.01 // the tip of a pitchfork is singular, and so is located roughly
	period := c.Info.period()
	if c.kind == PeriodDoubling {
		period *= 2
	}
	return slices.ContainsFunc(v.junctions, func(tip *cycle) bool {
		return math.Abs(v.share(tip)-v.share(c.Info)) < sameValue && math.Abs(tip.period()/period-1) < samePeriod
	})
}

// branchOff follows the other family through a crossing. Its direction is the null vector across the known family,
// which inverse iteration finds. A period doubling is a branch point of the cycle that goes round twice.
func (v *familySearch) branchOff(o branching) {
	origin, start := o.member, o.Info.solution
	if o.kind == PeriodDoubling {
		if start = start.twice(); v.sys.size > mostDense { // which is shot from one node
			start.durations, start.states = []float64{start.period()}, start.node(0)
		}
		origin = &cycle{solution: origin.twice(), low: origin.low, high: origin.high}
	}
	p := v.problemOn(start, o.Info)
	along := p.axis(0)
	if o.kind == BranchPoint {
		along = o.Info.problem.carry(o.within.Chord(), o.U, p, 0)
	}
	if along == nil {
		return
	}
	across := nullVector(p, p.origin(), along)
	p.slideAlong(across)
	first := v.stepAcross(p, across)
	if first == nil {
		v.warn(v.describe(o.Info, "that could not be followed branches off"))
		return
	}
	starts := []*point{first}
	// The two halves of a pitchfork are images of each other, and lie on the same side.
	if o.kind == BranchPoint {
		other := v.stepAcross(p, vector.Scaled(-1, across))
		if other != nil && (v.value(other.Info) > v.value(origin)) != (v.value(first.Info) > v.value(origin)) {
			starts = append(starts, other)
		}
	}
	for _, start := range starts {
		v.begin(origin, start, o.parent.generation+1)
	}
}

// stepAcross returns the first cycle in a direction from a singular base, or nil. It goes as far as the critical
// multiplier stays near 1, since close by the error of the next mesh could lead back to the known family.
func (v *familySearch) stepAcross(p *problem, direction []float64) *point {
	const (
		longest, shortest, shrink = 0.3, 1e-4, 3
		little                    = 0.1  // the distance of the multiplier from 1
		leeway                    = 0.03 // by which the correction may always move the guess
	)
	for h := longest; h > shortest; h /= shrink {
		guess := vector.Scaled(h, direction)
		first := continuation.Correct[*cycle](p, guess, direction, tolerance)
		if first != nil && floats.Distance(first.U, guess, 2) < max(h, leeway) && first.Info.fromOne() < little {
			if first = v.checked(first); first != nil {
				return first
			}
		}
	}
	return nil
}

// nullVector takes two steps of inverse iteration across a direction, as on a stiff mesh the matrix is far from singular.
func nullVector(p *problem, u, direction []float64) []float64 {
	v, solve := vector.Generic(len(u), 0), p.Linearize(u, direction)
	for step := 0; step < 2 && solve != nil; step++ {
		clear(v[p.slideIndex():])
		solve(v) // an iterative solver does not converge here, but finds the direction all the same
		v = vector.Normalised(v)
	}
	return v
}
