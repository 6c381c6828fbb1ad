package basin

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

const (
	// stride is the length of a step along a continuum, in widths of the region.
	stride = 1.0 / 64
	// mostMembers is the number of rests that are kept of a continuum, and mostWalks to how many of the nearest a walk is tried.
	mostMembers, mostWalks = 256, 8
)

// continuum returns one through a rest. Its trap holds only runs that have stopped.
func (c *classifier) continuum(rest []float64) *Attractor {
	a := c.restingAt(Continuum, equilibrium.Point{State: rest, Stability: equilibrium.NonHyperbolic, Kind: equilibrium.Set}, stride/2)
	a.Members = [][]float64{rest}
	return a
}

// onContinuum returns the rest beside x if there are others a stride away, or else nil. The projection of a generic step
// gives a direction along the set, and two more take that: a short one that cannot reach another isolated rest, and a long one.
func (r *restFinder) onContinuum(x []float64, fastest float64) []float64 {
	const short, leastShare = stride * stride, 1e-3 // the second is that of a generic direction along any given one
	rest := r.project(x, narrow, fastest)
	if rest == nil {
		return nil
	}
	for _, side := range []float64{1, -1} {
		along := vector.Scaled(side, r.directions[0])
		stays := func(length, share float64) bool {
			next := r.project(vector.Moved(rest, length/r.flow.Norm(along), along), 2*stride, fastest)
			if next != nil {
				along = vector.Difference(next, rest)
			}
			return next != nil && r.flow.Norm(along) > share*length
		}
		if stays(short, leastShare) && stays(short, 0.5) && stays(stride, 0.5) {
			return rest
		}
	}
	return nil
}

// walk returns the rests of a walk from one to another, or nil. Each step goes straight towards the goal and is projected back,
// so it fails at a gap, but also where the set bends away.
func (r *restFinder) walk(from, to []float64, fastest float64) (rests [][]float64) {
	const mostSteps, leastProgress = 8 / stride, 0.01 * stride
	remaining := func(x []float64) float64 {
		way := r.flow.Difference(to, x)
		return floats.Norm(floats.DivTo(way, way, r.flow.Unit), 2)
	}
	for range int(mostSteps) {
		gap := r.flow.Distance(from, to)
		if rests = append(rests, from); gap <= stride {
			return rests
		}
		next := r.project(vector.Moved(from, stride/gap, r.flow.Difference(to, from)), 1.5*stride, fastest)
		if next == nil || remaining(next) > remaining(from)*(1-leastProgress/gap) {
			break
		}
		from = next
	}
	return nil
}

// continuumAt returns the known continuum on which a run that has stopped at x rests, or Pending, and any new rests of it.
func (c *catalogue) continuumAt(r *restFinder, x []float64) (Label, [][]float64) {
	if label := c.members.find(x); label != Pending || len(c.continua) == 0 {
		return label, nil
	}
	fastest := r.fastestRate(x)
	if rest := r.project(x, narrow, fastest); rest != nil {
		return c.reachedFrom(r, rest, c.continua, fastest)
	}
	return Pending, nil
}

// reachedFrom returns the one of some continua to which a walk leads from a rest, or Pending, and that walk.
func (c *catalogue) reachedFrom(r *restFinder, rest []float64, continua []Label, fastest float64) (Label, [][]float64) {
	goals := make([]indexed, len(continua))
	for i, label := range continua {
		goals[i] = indexed{centre: nearest(c.attractors[label].Members, rest, r.flow.Metric), label: label}
	}
	slices.SortStableFunc(goals, func(a, b indexed) int {
		return cmp.Compare(r.flow.Distance(rest, a.centre), r.flow.Distance(rest, b.centre))
	})
	for _, goal := range goals[:min(len(goals), mostWalks)] {
		if rests := r.walk(rest, goal.centre, fastest); rests != nil {
			return goal.label, rests
		}
	}
	return Pending, nil
}

// addMembers keeps the rests of a walk that have none close by. Half of the room is for first ones alone, which cover a sheet more evenly.
func (c *catalogue) addMembers(label Label, rests [][]float64) {
	for k, rest := range rests {
		if a := &c.attractors[label]; len(a.Members) < mostMembers/min(k+1, 2) && c.members.find(rest) == Pending {
			a.Members = append(a.Members, rest)
			c.members.insert(indexed{rest, a.trap, label})
		}
	}
}

// joinContinua relabels each continuum that has turned out to be part of an earlier one, now that more of both is known.
func (c *catalogue) joinContinua(r *restFinder, labels []Label) {
	for k, label := range c.continua {
		members := c.attractors[label].Members
		for _, member := range members[:min(len(members), mostWalks)] {
			if earlier, _ := c.reachedFrom(r, member, c.continua[:k], r.fastestRate(member)); earlier != Pending {
				labels[label] = labels[earlier]
				whole := &c.attractors[labels[earlier]]
				whole.Members = append(whole.Members, members...)
				break
			}
		}
	}
}
