package shadow

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// Reliable is the error, as a share of a state's size, up to which a run counts as right.
	Reliable = 0.01
	// Negligible is the work of about 10 ms, which a check may always take.
	Negligible = 1e8
	// Gain is by how much the tightest tolerance that can be checked is below the default.
	Gain = 1e4
	// FirstForFixedSteps is the tolerance of the first shadow of such a run.
	FirstForFixedSteps = Reliable / 10
)

// loosest leaves room for a perturbation to grow before it counts as a gap, and finest is about rounding.
const loosest, finest = Reliable / 100, 1e-14

// A Solver makes the shadow run, with an adaptive method.
type Solver interface {
	// Restart begins anew from a time and a state, with a relative tolerance and a first step, which may be 0.
	Restart(t float64, x []float64, tolerance, step float64)
	// Advance goes on to a time, and returns the state there, or nil after a failure.
	Advance(t float64) []float64
	// SetState changes the state on the way.
	SetState(x []float64)
	// Peaks returns the largest magnitude of each part since the restart.
	Peaks() []float64
	// FinestPeaks returns those of a whole run that is as exact as can be for states of some size, or nil if it fails.
	FinestPeaks(size float64) []float64
}

// A Problem is a run whose error is wanted.
type Problem struct {
	// Run begins with the start, and ends with the end.
	Run   []Checkpoint
	Parts []Part
	// Tolerance is the run's, as a share of the states, or 0 if its step is fixed.
	Tolerance float64
	// HasMemory says that a state alone does not determine the future, so a shadow can only begin at the start.
	HasMemory bool
	// Autonomous says that the equations do not change with time.
	Autonomous bool
}

// An Estimate says how right a run is.
type Estimate struct {
	// Until is the last time at which the error is known to be within [Reliable], and Error the largest up to there.
	Until, Error float64
	// Element is the one that is wrong after that, or -1 if the shadow failed.
	Element int
	// Lasting is how long the run would be reliable with errors smaller by [Gain], if they have
	// been growing exponentially from the start, as in chaos. Otherwise it is +Inf.
	Lasting float64
}

type follower struct {
	Problem
	solver Solver
	gaps
	history *history

	tolerances []float64 // the shadow's, and those that are left to try
	// anchor is the last checkpoint at which every element was near, and offset the shadow's from the run there.
	anchor   int
	offset   []float64
	rescaled bool // whether the shadow began with the offset of a looser one

	x      []float64 // the shadow at the latest checkpoint
	errors []float64 // the estimate at each checkpoint
	// parted is the checkpoint at which the last, looser shadow left the run, and partedAt its state there.
	parted   int
	partedAt []float64
	growing  bool // whether sizes are those up to each time
}

// Follow estimates the error of a run.
//
// Errors count against the size that a state reaches in the whole run. But a run that has gone wrong
// may grow without bound, so the time at which it did is found with the sizes up to each time.
func Follow(p Problem, solver Solver) Estimate {
	if len(p.Run) < 2 {
		return Estimate{Until: p.Run[0].T, Element: -1}
	}
	all, whole := p.Run, newGaps(p.Parts, p.Run)
	p.Run = thinned(p.Run)
	e := newFollower(p, solver, whole).follow()
	reliable := slices.IndexFunc(p.Run, func(c Checkpoint) bool { return c.T == e.Until })
	if e.Until != p.Run[len(p.Run)-1].T && e.Element >= 0 {
		if parts := withZeros(p, solver, newGaps(p.Parts, all), reliable, e.Element); parts != nil {
			p.Run, p.Parts = all, parts
			return Follow(p, solver)
		}
	}
	if e.Until == p.Run[len(p.Run)-1].T || reliable == 0 || !whole.outgrows(p.Run, reliable) {
		return e
	}
	p.Run = p.Run[:reliable+1]
	again := newFollower(p, solver, sizesSoFar(p.Parts, p.Run[:1]))
	again.growing = true
	if earlier := again.follow(); earlier.Until != e.Until {
		return earlier
	}
	return e
}

func newFollower(p Problem, solver Solver, g gaps) *follower {
	return &follower{
		Problem: p, solver: solver, gaps: g, history: newHistory(p.Run), tolerances: tolerancesFor(p.Tolerance),
		offset: make([]float64, len(g.elements)), errors: make([]float64, len(p.Run)),
	}
}

func (f *follower) follow() Estimate {
	last, rest := len(f.Run)-1, f.restsFrom()
	for k := f.resume() + 1; k <= last; k++ {
		switch gap, element := f.compare(k); {
		case gap <= Reliable:
			f.accept(k, gap)
			if k < rest || f.Run[last].Work-f.Run[k].Work < Negligible || gap > 10*f.perturbation() {
				continue
			}
			if f.restIsStable(k) {
				return Estimate{Until: f.Run[last].T, Error: floats.Max(f.errors)}
			}
			rest, k = last, f.resume()
		case f.tighten(k):
			k = f.resume()
		default:
			if element >= 0 && f.elements[element].Jumps {
				k = max(k-1, 1) // it was apart at the checkpoint before, too
			}
			return Estimate{Until: f.Run[k-1].T, Error: floats.Max(f.errors[:k]), Element: element, Lasting: f.lasting(k - 1)}
		}
	}
	return Estimate{Until: f.Run[last].T, Error: floats.Max(f.errors)}
}

// lasting extends the growth of the error up to checkpoint k.
func (f *follower) lasting(k int) float64 {
	before := k
	for before > 0 && f.errors[before] > Reliable/Gain {
		before--
	}
	reliable, growing := math.Abs(f.Run[k].T-f.Run[0].T), math.Abs(f.Run[k].T-f.Run[before].T)
	// Drift takes nearly all the time to gain so much, and a passing instability little of it.
	if growing < reliable/3 || growing > reliable*3/4 {
		return math.Inf(1)
	}
	return reliable + growing
}

// tolerancesFor lists the shadows of a run, from the cheapest. None has nearly the run's own
// tolerance, as it would make the same errors.
func tolerancesFor(own float64) (tolerances []float64) {
	if own == 0 {
		return []float64{FirstForFixedSteps, 1e-6, 1e-9, 10 * finest}
	}
	if own > loosest/10 && own <= loosest {
		return []float64{10 * own, own / 100}
	}
	for tolerance := float64(loosest); tolerance > 5*own; tolerance /= 100 {
		tolerances = append(tolerances, tolerance)
	}
	if own > 5*finest {
		tolerances = append(tolerances, max(own/100, finest))
	}
	return tolerances
}

// magnification is the shadow's offset from the run, over the run's from the truth.
func (f *follower) magnification() float64 {
	if f.Tolerance == 0 {
		return -1
	}
	return f.tolerances[0]/f.Tolerance - 1
}

func (f *follower) perturbation() float64 { return min(f.tolerances[0], loosest) }

// resume starts the shadow at the anchor, which it returns.
func (f *follower) resume() int {
	f.startAt(f.anchor, f.offset)
	return f.anchor
}

func (f *follower) startAt(k int, offset []float64) {
	x := slices.Clone(f.Run[k].State)
	if offset != nil {
		floats.Add(x, offset)
	}
	f.history.perturb(x, k, f.perturbation(), f.elements)
	step := 0.0 // short steps at first show most, and only a costly run needs to spare them
	if here, next := f.Run[k], f.Run[min(k+1, len(f.Run)-1)]; f.Run[len(f.Run)-1].Work > Negligible {
		step = math.Abs(next.T-here.T) / float64(max(next.Steps-here.Steps, 1))
	}
	f.solver.Restart(f.Run[k].T, x, f.tolerances[0], step)
	clear(f.latest)
}

// compare takes the shadow to checkpoint k, and returns the widest gap there with its element.
func (f *follower) compare(k int) (gap float64, element int) {
	if f.x = f.solver.Advance(f.Run[k].T); f.x == nil {
		return math.Inf(1), -1
	}
	if f.growing {
		f.enlarge(f.peaksOf(f.Run[k : k+1]))
	}
	if f.growing || f.Tolerance == 0 { // a fixed step keeps no peaks of its own
		f.enlarge(f.solver.Peaks())
	}
	return f.widest(f.x, f.Run[k].State)
}

// accept notes the gap at checkpoint k, and perturbs the shadow there.
func (f *follower) accept(k int, gap float64) {
	f.errors[k] = gap / math.Abs(f.magnification())
	if floats.Max(f.latest) <= Reliable && !f.HasMemory {
		f.anchor = k
		floats.SubTo(f.offset, f.x, f.Run[k].State)
	}
	f.history.perturb(f.x, k, f.perturbation(), f.elements)
	f.solver.SetState(f.x)
}

// tighten goes on to the next tolerance after the shadow has left the run at checkpoint k. It
// reports false if it is the run that is wrong there.
func (f *follower) tighten(k int) bool {
	plainChaos := f.Run[k].Work > Negligible && !math.IsInf(f.lasting(k-1), 1)
	if len(f.tolerances) == 1 && f.rescaled && !plainChaos {
		// A scaled offset overstates what is of second order in it, such as the energy that a shift of
		// phase adds near a separatrix. So only a shadow from the start may condemn the run, unless that is costly and no doubt is left.
		f.anchor, f.rescaled = 0, false
		clear(f.offset)
	} else if !f.nextTolerance(k) {
		return false
	}
	if f.growing {
		f.gaps = sizesSoFar(f.Parts, f.Run[:f.anchor+1])
	}
	return true
}

func (f *follower) nextTolerance(k int) bool {
	if len(f.tolerances) == 1 || f.Tolerance == 0 && k == f.parted && f.nearLastShadow() {
		return false
	}
	f.parted, f.partedAt = k, slices.Clone(f.x)
	before := f.magnification()
	f.tolerances = f.tolerances[1:]
	floats.Scale(f.magnification()/before, f.offset)
	if f.Tolerance == 0 { // the offset is the errors of two methods, which cannot be told apart
		f.anchor, f.gaps = 0, newGaps(f.Parts, f.Run)
		clear(f.offset)
	}
	f.rescaled = f.anchor > 0
	return true
}

// nearLastShadow reports whether the shadow is much nearer to the one before it than to the run.
func (f *follower) nearLastShadow() bool {
	if f.x == nil || f.partedAt == nil {
		return false
	}
	j := floats.MaxIdx(f.latest)
	return math.Abs(f.x[j]-f.partedAt[j])/f.elements[j].Size < Reliable/10
}
