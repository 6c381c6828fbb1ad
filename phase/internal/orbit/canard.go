package orbit

import (
	"math"
	"slices"
)

// unresolved reports whether a point lies on a canard.
func (w *traversal) unresolved(at *point) bool {
	if w.canard.steps != nil {
		return w.coincide(w.value(at.Info), w.canard.value)
	}
	return at.Info.tooStiff() && math.Abs(slope(at)) < slopeNoise
}

// withinCanard reports whether a step touches a canard, and has no crossing at another value. Otherwise it returns
// the step's crossings.
func (w *traversal) withinCanard(s step) (found []crossing, within bool) {
	if !w.unresolved(s.From) && !w.unresolved(s.To) {
		return w.crossings(s), false
	}
	value := w.value(w.onCanard(s).Info)
	elsewhere := func(at *point) bool { return !w.coincide(w.value(at.Info), value) }
	if elsewhere(s.From) || elsewhere(s.To) {
		found = w.crossings(s)
	}
	return found, !slices.ContainsFunc(found, func(c crossing) bool { return elsewhere(c.point) })
}

// onCanard returns an end of a step that lies on a canard.
func (w *traversal) onCanard(s step) *point {
	if w.unresolved(s.To) {
		return s.To
	}
	return s.From
}

// addToCanard adds a step, for now with the stability that the family had before the canard.
func (w *traversal) addToCanard(s step) {
	if w.canard.steps == nil {
		w.canard.first, w.canard.value = len(w.members), w.value(w.onCanard(s).Info)
	}
	w.canard.steps = append(w.canard.steps, s)
	w.steps = append(w.steps, s)
	w.add(s.To.Info, w.canard.steps[0].From.Info.index().unstable)
	if !w.unresolved(s.To) {
		w.leaveCanard()
	}
}

// leaveCanard reports what has changed since the canard began, at the last cycle where that changed.
func (w *traversal) leaveCanard() {
	steps, first := w.canard.steps, w.canard.first
	if steps == nil {
		return
	}
	defer func() { w.canard = canard{} }()
	before, after := steps[0].From.Info.index(), steps[len(steps)-1].To.Info.index()
	if before.unstable == after.unstable { // the sign of a huge multiplier is noise
		return
	}
	last := len(steps) - 1
	for ; last > 0 && steps[last].From.Info.index().unstable == after.unstable; last-- {
		w.members[first+last].unstable = after.unstable
	}
	at := w.onCanard(steps[last]).Info
	w.members[first+last].unstable = after.unstable
	w.members = slices.Insert(w.members, first+last, member{cycle: at, unstable: min(before.unstable, after.unstable)})
	w.announce(w.netChange(steps), at)
}

// netChange returns the bifurcation that must lie on some steps, over which the number of unstable multipliers
// changes. It has no type if that is undecided.
func (t *tracker) netChange(steps []step) Type {
	entry, exit := steps[0].From, steps[len(steps)-1].To
	less, more := entry.Info, exit.Info
	if less.index().unstable > more.index().unstable {
		less, more = more, less
	}
	if more.index().unstable != less.index().unstable+1 {
		return ""
	}
	// The sign of a multiplier from too stiff a mesh counts only if the parameter confirms it by turning back.
	resolved, positive := !more.tooStiff(), more.index().positive != less.index().positive
	flips := func(s step) bool { return t.orientation(s.From) != t.orientation(s.To) }
	switch {
	case !positive && resolved:
		return PeriodDoubling
	case positive && (resolved || slope(entry)*slope(exit) < 0) && !slices.ContainsFunc(steps, flips):
		return Fold
	}
	return ""
}
