package basin

import (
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
	const probes, periodError = 16, 1e-4
	if a.Kind != known.Kind || math.Abs(a.Period-known.Period) > periodError*a.Period {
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
