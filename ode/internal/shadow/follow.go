package shadow

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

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
	if e, ok := newFollower(p, solver, newGaps(p.Parts, all)).followCycle(); ok {
		return e
	}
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
			return Estimate{Until: f.Run[k-1].T, Error: floats.Max(f.errors[:k]), Element: element, Lasting: f.lasting(k - 1), Drifts: f.drifts(k)}
		}
	}
	return Estimate{Until: f.Run[last].T, Error: floats.Max(f.errors)}
}

// drifts looks at the error halfway to checkpoint k, where it has passed [Reliable].
func (f *follower) drifts(k int) bool {
	halfway := halfwayTo(f.Run, k)
	return halfway > 0 && floats.Max(f.errors[:halfway]) > Reliable/8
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

// tighten goes on to the next tolerance after the shadow has left the run at checkpoint k. It
// reports false if it is the run that is wrong there.
func (f *follower) tighten(k int) bool {
	const shearing = 1 / (Reliable * Reliable) // steps, in which shear alone can raise a gap of second order to Reliable
	plainChaos := f.Run[k].Work > Negligible && f.Run[k].Steps < shearing && !math.IsInf(f.lasting(k-1), 1)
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

// Near a rest, stability holds a shadow's steps as short as the run's. But the equations of a small
// perturbation are then the same at all times, so one that dies out settles the matter to the end.

const (
	// atRest is how near a run that rests stays to its last state, as a share of the sizes.
	atRest = 1e-8
	// diedOut is what is left of the loosest perturbation then. A mode that does not decay would keep more.
	diedOut = loosest / 1000
)

// restsFrom returns the first checkpoint from which an autonomous run rests, which may be its last.
func (f *follower) restsFrom() int {
	last := len(f.Run) - 1
	if !f.Autonomous || f.HasMemory || slices.ContainsFunc(f.parts, func(p Part) bool { return p.Jumps }) {
		return last
	}
	defer clear(f.latest)
	for k := last; k > 0; k-- {
		if gap, _ := f.widest(f.Run[k-1].State, f.Run[last].State); gap > atRest {
			return k
		}
	}
	return 0
}

// restIsStable reports whether a perturbation at checkpoint k dies out within half of the time that is left.
func (f *follower) restIsStable(k int) bool {
	x := slices.Clone(f.Run[k].State)
	f.history.perturb(x, k, loosest, f.elements)
	f.solver.Restart(f.Run[k].T, x, atRest, 0)
	for next := k + 1; next <= (k+len(f.Run))/2; next++ {
		if gap, _ := f.compare(next); gap <= diedOut || gap > Reliable {
			return gap <= diedOut
		}
	}
	return false
}
