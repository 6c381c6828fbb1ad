package orbit

import (
	"cmp"
	"math"
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/vector"
)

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

// A canard is a stretch of a family along which the parameter stands and no mesh resolves the multipliers, so that they
// cross the unit circle by chance. Only the change from before it to after it counts. A real multiplier cannot change
// its side of 1 or of -1 without passing that, so the change still names a bifurcation, and the value is exact.
type canard struct {
	steps []step
	value float64
	first int // the index of the member at which its first step ends
}

func (w *traversal) breakOff(why string) {
	w.broken, w.warnings = true, append(w.warnings, w.describe(w.members[len(w.members)-1].cycle, why))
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
