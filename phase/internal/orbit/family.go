package orbit

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/dynsim/dynsim/phase/internal/continuation"
)

// A member is one cycle of a family, or the equilibrium at which the family ends.
type member struct {
	*cycle
	unstable int // at a bifurcation, the lesser count of its two sides
}

// A family is a curve of cycles in one parameter.
type family struct {
	members []member
	steps   []step // which end at every bifurcation
	// generation counts the period doublings and branch points that lead to it.
	generation int
	largest    float64 // of its cycles' sizes so far
}

func (f *family) add(c *cycle, unstable int) {
	f.members = append(f.members, member{c, unstable})
}

// A walk follows a family one way.
type walk struct {
	*survey
	*family
	start  *point
	closed bool
}

// extend adds to a family all that lies ahead of a point, and reports whether it came round to that point again.
func (v *survey) extend(f *family, start *point) (closed bool) {
	w := &walk{survey: v, family: f, start: start}
	switch v.follow(start, w.visit) {
	case continuation.Stalled:
		v.warnAt(f.members[len(f.members)-1].cycle, "could not be followed further")
	case continuation.Exhausted:
		v.warnAt(f.members[len(f.members)-1].cycle, "goes on beyond the limit of steps")
	}
	return w.closed
}

func (w *walk) visit(s step) (goOn bool) {
	if end := w.returned(s); end != nil {
		s.To, w.closed = end, true
	}
	if last := w.endless(s); last != nil {
		// The multipliers are out of reach so near an equilibrium, and the parameter has all but stopped.
		w.steps = append(w.steps, s)
		w.add(last, s.From.Info.index().unstable)
		return false
	}
	found := crossings(s)
	if w.rejoins(s, found) {
		return false
	}
	for _, c := range found {
		w.steps, s.From = append(w.steps, step{From: s.From, To: c.point}), c.point
		w.note(c)
	}
	w.steps = append(w.steps, s)
	w.add(s.To.Info, s.To.Info.index().unstable)
	return !w.closed && !w.vanishes(s)
}

// note adds a crossing to the family and to the results, and keeps it if another family starts there.
func (w *walk) note(c crossing) {
	if !w.measure(c.Info) {
		return
	}
	exact := c.Info
	switch c.kind {
	case Fold: // the parameter is stationary there
		exact = w.polish(c.point, nil)
	case PeriodDoubling, Torus:
		exact = w.polish(c.point, func(near *cycle) float64 { return near.growth(c.rank) })
	}
	w.add(exact, c.unstable())
	if c.kind == "" {
		w.warnAt(c.Info, "changes its stability by a jump of its multipliers")
	} else if w.report(c.kind, w.value(exact), exact) && w.worthFollowing(c) {
		w.offshoots = append(w.offshoots, offshoot{c, w.generation + 1})
	}
}

// worthFollowing reports whether a crossing starts a family that belongs in a diagram. Cycles that are unstable on
// both sides double without end, in families that no run sees.
func (f *family) worthFollowing(c crossing) bool {
	const mostGenerations = 3
	if c.unstable() > 0 {
		return c.kind == BranchPoint && f.generation == 0
	}
	return (c.kind == PeriodDoubling || c.kind == BranchPoint) && f.generation < mostGenerations
}

// returned gives the start if a step passes through it again, and otherwise nil.
func (w *walk) returned(s step) *point {
	value := w.value(w.start.Info)
	if w.value(s.From.Info) == value || slope(s.To)*slope(w.start) < 0 && slope(s.From)*slope(w.start) < 0 {
		return nil
	}
	return w.passes(s, w.start.Info)
}

// passes returns the point of a step that is the same as a cycle, or nil.
func (v *survey) passes(s step, c *cycle) *point {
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

// rejoins ends the family if the parameter turns back within a step although no multiplier crosses 1. That is the tip
// of a pitchfork, or a period doubling seen from the doubled side: beyond it the family only repeats itself.
func (w *walk) rejoins(s step, found []crossing) bool {
	const noise, touches = 1e-5, 0.05
	if slope(s.From)*slope(s.To) >= 0 || min(math.Abs(slope(s.From)), math.Abs(slope(s.To))) < noise ||
		slices.ContainsFunc(found, func(c crossing) bool { return c.kind == Fold }) {
		return false
	}
	tip := s.Root(slope)
	if tip == nil || len(tip.Info.multipliers) == 0 || cmplx.Abs(tip.Info.nearest(1)-1) > touches || !w.measure(tip.Info) {
		return false
	}
	w.steps = append(w.steps, step{From: s.From, To: tip})
	w.add(tip.Info, s.From.Info.index().unstable)
	w.junctions = append(w.junctions, tip.Info)
	// The family that it joins may be known from nowhere else. If it is stable, that is just beyond the tip.
	const beyond = 2e-3
	value := w.value(tip.Info) + math.Copysign(beyond, slope(s.From))*(w.Vary.To-w.Vary.From)
	w.leads = append(w.leads, lead{value, [][]float64{tip.Info.node(0)}})
	return true
}
