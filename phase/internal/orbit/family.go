package orbit

import (
	"cmp"
	"math"
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/continuation"
)

// A member is one cycle of a family, or the equilibrium at which the family ends.
type member struct {
	*cycle
	unstable int  // at a bifurcation, the lesser count of its two sides
	kind     Type // of a crossing
}

// A family is a curve of cycles in one parameter.
type family struct {
	members []member
	steps   []step // which end at every bifurcation
	// A family that is born at a bifurcation has that for its origin, and is followed from its first cycle.
	origin, first *cycle
	// generation counts the period doublings and branch points that lead to it.
	generation int
	largest    float64 // of its cycles' sizes so far
	// broken says that it was not followed to an end, and the warnings say why.
	broken   bool
	warnings []string
}

func (f *family) add(c *cycle, unstable int) {
	f.members = append(f.members, member{cycle: c, unstable: unstable})
}

// addRegular adds a cycle at which nothing happens.
func (f *family) addRegular(at *point) {
	if vertical(at) {
		f.add(at.Info, 1) // it does not attract
	} else {
		f.add(at.Info, at.Info.index().unstable)
	}
}

// vertical reports whether a point belongs to a continuum of cycles at one value, as around a centre.
func vertical(at *point) bool { return at.Info.neutral() && math.Abs(slope(at)) < neutral }

// A traversal follows a family one way.
type traversal struct {
	*familySearch
	*family
	start    *point
	previous step
	canard   canard
	closed   bool
	settled  *cycle // since which the parameter has all but stood, or nil
	// Since the family was last stable for a whole step: the values at its folds, and the work spent before.
	folds       []float64
	spentBefore float64
}

// extend adds to a family all that lies ahead of a point, and reports whether it came round to that point again.
func (v *familySearch) extend(f *family, start *point) (closed bool) {
	w := &traversal{familySearch: v, family: f, start: start, spentBefore: v.spent()}
	v.admits = w.keepsToFamily
	switch v.follow(start, w.visit) {
	case continuation.Stalled:
		why := "could not be followed further"
		if !v.sys.continuous {
			why = "ends, perhaps by grazing a threshold,"
		}
		if w.settled == nil || w.endBeside(f.steps[len(f.steps)-1].To) == nil {
			w.breakOff(why)
		}
	case continuation.Exhausted:
		w.breakOff("goes on beyond the limit of work")
	}
	return w.closed
}

func (w *traversal) breakOff(why string) {
	w.broken, w.warnings = true, append(w.warnings, w.describe(w.members[len(w.members)-1].cycle, why))
}

func (w *traversal) visit(s step) (goOn bool) {
	defer func(whole step) { w.previous = whole }(s)
	w.zoom = min(w.zoom, zoomFor(w.share(s.To.Info)-w.share(w.members[0].cycle)))
	if end := w.returned(s); end != nil {
		s.To, w.closed = end, true
	}
	if w.coversTwice(s.To.Info) {
		w.pendingRuns, w.broken = append(w.pendingRuns, runStarts{w.value(s.To.Info), [][]float64{s.To.Info.node(0)}}), true
		return false
	}
	if vertical(s.From) && vertical(s.To) {
		if w.generation > 0 { // as uncoupled oscillators have a cycle for each lag
			w.members, w.steps = nil, nil
			return false
		}
		w.addRegular(s.To)
		return !w.shrinksAway(s)
	}
	if last := w.endless(s); last != nil {
		// The multipliers are out of reach so near an equilibrium, and the parameter has all but stopped.
		w.steps = append(w.steps, s)
		w.add(last, s.From.Info.index().unstable)
		return false
	}
	if w.outside(s.To) > -nearEdge && s.To.Info.neutral() { // nothing crosses within the range
		w.steps = append(w.steps, s)
		w.add(s.To.Info, s.From.Info.index().unstable)
		return false
	}
	if found, within := w.withinCanard(s); within {
		w.addToCanard(s)
	} else if w.leaveCanard(); !w.addStep(s, found) {
		return false
	}
	return !w.closed && !w.shrinksAway(s) && !w.staysUnstable(s) && !w.windsTowardsSaddleFocus(s.To.Info)
}

// addStep adds a step with its crossings, and reports whether the family goes on.
func (w *traversal) addStep(s step, found []crossing) (goOn bool) {
	if len(found) == 0 && w.endsAtJunction(s) {
		return false
	}
	for i, c := range found {
		w.steps, s.From = append(w.steps, step{From: s.From, To: c.point}), c.point
		if w.repeats(c) {
			return false
		}
		w.note(c)
		// Only a cycle between two crossings tells its stability.
		if after := c.within.To; i+1 < len(found) && found[i+1].within.To != after && w.measure(after.Info) {
			w.addRegular(after)
		}
	}
	w.steps = append(w.steps, s)
	w.addRegular(s.To)
	return true
}

// coversTwice reports whether a cycle is one of half the period, as where a doubled family has fallen onto its parent.
func (t *tracker) coversTwice(c *cycle) bool {
	x := t.scheme.sample(c.solution, []float64{c.period() / 2})
	return x != nil && vector.Metric{Unit: c.problem.scale, Period: t.sys.angles()}.Within(x, c.node(0), sameState) &&
		laps(t.scheme, c, t.sys.angles()) > 1
}

// repeats reports whether the family has had a crossing before. Then it has turned back unseen at the tip of a
// pitchfork, where a multiplier came nearest to 1, and is cut there.
func (w *traversal) repeats(c crossing) bool {
	const samePeriod = 1e-5
	first := slices.IndexFunc(w.members, func(m member) bool {
		return m.kind != "" && m.kind == c.kind && w.coincide(w.value(m.cycle), w.value(c.Info)) && math.Abs(m.period()/c.Info.period()-1) < samePeriod
	})
	if first < 0 {
		return false
	}
	tip := slices.MinFunc(w.members[min(first+1, len(w.members)-1):], func(a, b member) int {
		return cmp.Compare(a.fromOne(), b.fromOne())
	})
	w.members = w.members[:slices.Index(w.members, tip)+1]
	w.junctions = append(w.junctions, tip.cycle)
	return true
}

// note adds a crossing to the family and to the results, and keeps it if another family starts there.
func (w *traversal) note(c crossing) {
	if !w.measure(c.Info) {
		return
	}
	exact := c.Info
	switch c.kind {
	case Fold: // the parameter is stationary there
		exact = w.polish(c.point)
		w.folds = append(w.folds, w.value(exact))
	case PeriodDoubling, Torus, BranchPoint:
		exact = w.interpolate(c)
	}
	w.members = append(w.members, member{exact, c.rank, c.kind})
	if w.announce(c.kind, exact) && w.worthFollowing(c) {
		w.branchings = append(w.branchings, branching{c, w.family, exact})
	}
}

// announce reports a bifurcation, or warns of one without a type. It says whether it reported a new one.
func (w *traversal) announce(kind Type, c *cycle) (isNew bool) {
	if kind == "" {
		w.warnings = append(w.warnings, w.describe(c, "changes its stability by a bifurcation whose type is undecided"))
		return false
	}
	return w.report(kind, w.value(c), c)
}

// worthFollowing reports whether a crossing starts a family that belongs in a diagram. Cycles that are unstable on
// both sides double without end, in families that no run sees.
func (f *family) worthFollowing(c crossing) bool {
	const mostGenerations = 3
	if c.rank > 0 {
		return c.kind == BranchPoint && f.generation == 0
	}
	return (c.kind == PeriodDoubling || c.kind == BranchPoint) && f.generation < mostGenerations
}

// returned gives the start if a step passes through it again, and otherwise nil.
func (w *traversal) returned(s step) *point {
	value := w.value(w.start.Info)
	if w.value(s.From.Info) == value || slope(s.To)*slope(w.start) < 0 && slope(s.From)*slope(w.start) < 0 {
		return nil
	}
	return w.passes(s, w.start.Info)
}

// passes returns the point of a step that is the same as a cycle, or nil.
func (v *familySearch) passes(s step, c *cycle) *point {
	const slack = 0.1
	before, after := math.Log(s.From.Info.period()/c.period()), math.Log(s.To.Info.period()/c.period())
	if min(math.Abs(before), math.Abs(after)) > math.Abs(before-after)+slack {
		return nil
	}
	at := s.RootWithin(func(at *point) float64 { return v.value(at.Info) - v.value(c) }, 10*tolerance)
	if at == nil || !v.same(at.Info, c) {
		return nil
	}
	return at
}
