package basin

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// A catalogue lists the attractors that are known so far. Goroutines may share one while none adds to it.
type catalogue struct {
	attractors []Attractor
	// points indexes the traps of fixed points, members those of continua, and sets the others.
	points, members, sets index
	continua              []Label
}

func catalogueOf(attractors ...Attractor) *catalogue {
	c := &catalogue{}
	for _, a := range attractors {
		c.append(a)
	}
	return c
}

func (c *catalogue) append(a Attractor) Label {
	label, tree, centres := Label(len(c.attractors)), &c.sets, a.trap.centres
	a.Members = slices.Clip(a.Members) // another catalogue may have the same
	switch c.attractors = append(c.attractors, a); a.Kind {
	case Continuum:
		tree, centres, c.continua = &c.members, a.Members, append(c.continua, label)
	case FixedPoint:
		tree = &c.points
	}
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(centres)) { // in order, they would make the tree a list
		tree.insert(indexed{centres[i], a.trap, label})
	}
	return label
}

// holding returns the attractor in whose trap x lies, or Pending. A fixed point goes first, as it may lie in another's trap.
func (c *catalogue) holding(x []float64) Label {
	if label := c.points.find(x); label != Pending {
		return label
	}
	return c.sets.find(x)
}

// add returns the label of an attractor, which it appends unless it is known.
func (c *catalogue) add(r *restFinder, a *Attractor) Label {
	known := Pending
	if a.Kind == FixedPoint {
		known = c.points.find(a.Orbit.At(0))
	} else if a.Kind == Continuum {
		known, _ = c.continuumAt(r, a.Orbit.At(0))
	} else if i := slices.IndexFunc(c.attractors, a.same); i >= 0 {
		known = Label(i)
	}
	if known == Pending {
		return c.append(*a)
	}
	return known
}

// same reports whether a known attractor is the one that has been found again. A run on a torus or in chaos may visit
// parts that another has missed, so some overlap is enough.
func (a *Attractor) same(known Attractor) bool {
	const probes = 16
	if a.Kind != known.Kind || math.Abs(a.Period-known.Period) > narrow*a.Period {
		return false
	}
	held := 0
	for k := range probes {
		if known.trap.distance(a.Orbit.At(k*a.Orbit.Len()/probes)) <= max(known.trap.radius, 2*narrow) {
			held++
		}
	}
	return held == probes || a.Kind != LimitCycle && held >= probes/4
}

// mostMembers is the number of rests that are kept of a continuum, and mostWalks to how many of the nearest a walk is tried.
const mostMembers, mostWalks = 256, 8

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

// leastLookSteps is the fewest steps between two looks at a run in an ensemble: a look costs about as much as a few steps.
const leastLookSteps = 8

// A watch follows one run through the traps.
type watch struct {
	near   Label // the attractor in whose trap it was at the last look
	streak int   // of looks there
	entry  []float64
}

// look returns the attractor that has caught a run which is now at x, or Pending.
func (w *watch) look(known *catalogue, x []float64) Label {
	near := known.holding(x)
	if near == Pending {
		w.streak = 0
		return Pending
	}
	if near != w.near || w.streak == 0 {
		w.near, w.streak, w.entry = near, 0, append(w.entry[:0], x...)
	}
	w.streak++
	if t := known.attractors[near].trap; w.streak >= t.looks && (t.travel == 0 || !t.metric.Within(x, w.entry, t.travel)) {
		return near
	}
	return Pending
}
