package drive

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/ode/internal/kernel"
)

// These count the steps tried.
const (
	checkupEvery, stallEvery = 1 << 10, 1 << 18
	// mostOffTheClock is how many steps in a row may be too short for t to count.
	mostOffTheClock = 32 * checkupEvery
	// With so many steps left, it is worth while to put ramps for jumps, to raise a tiny tolerance, or to give up.
	worthRamps, worthLoosening, hopeless = 1e5, 1e7, 1e11
)

// startController readies a lane for its first adaptive step.
func (d *Driver) startController(i int) {
	l, c := &d.Lanes[i], d.p.Controller
	l.health = health{since: l.T, longSince: l.T, growth: growth{t: l.T}, checkup: checkupEvery, patience: firstPatience}
	const shareOfRun, withoutTarget = 1e-3, 1e-6 // guesses of the first step, which priming may shorten
	d.put(c.H, i, cmp.Or(d.p.Dt, shareOfRun*(l.target-l.T), withoutTarget))
	d.put(c.Peak, i, 0)
	d.put(c.Looseness, i, d.Looseness)
	d.scheduleCheckup(i, l)
}

// scheduleCheckup tells the kernels when a lane is next to be examined.
func (d *Driver) scheduleCheckup(i int, l *Lane) {
	d.put(d.p.Controller.Checkup, i, float64(l.health.checkup))
	d.put(d.p.Controller.Patience, i, l.health.patience)
}

// examine looks after an adaptive lane that has come to wait.
func (d *Driver) examine(i int, l *Lane) {
	c := d.p.Controller
	if d.get(c.Stale, i) != 0 {
		d.assign(i, prime)
	}
	if d.get(c.Evidence, i) >= l.health.patience {
		d.changeMethod(i, l)
		d.scheduleCheckup(i, l)
	}
	switch h, tried := d.get(c.H, i), l.tried(); {
	case h >= kernel.ClockGrain*math.Abs(l.T)+kernel.ShortestStep || l.T >= l.target:
		l.health.onTheClock = tried
		if tried >= l.health.checkup {
			d.checkup(i, l)
			d.scheduleCheckup(i, l)
		}
	case c.OutrunsClock && h >= kernel.ShortestStep && tried < l.health.onTheClock+mostOffTheClock:
		l.health.checkup = tried - tried%checkupEvery + checkupEvery
		d.scheduleCheckup(i, l)
	case d.loosen(i):
		d.assign(i, prime)
	default:
		const pastTheFault = 1000 // steps, for the diagnosis to look ahead by
		l.FailedStep = pastTheFault * (kernel.Epsilon*math.Abs(l.T) + h)
		d.Retire(i, NoStep)
	}
}

// checkup looks for sliding, and for a run that will never end.
func (d *Driver) checkup(i int, l *Lane) {
	const (
		nearJump = 300 // steps
		// In chatter a step moves the state by no more than so many of each tolerance, and such a share of its size.
		atols, rtols, chatterShare = 1e3, 1e4, 1e-3
		heldUpShare                = 1e-4    // of its size, by which it moves if rounding errors set the step
		longChatter                = 64      // checkups
		overhead, unbearable       = 10, 1e9 // in elements: what a step costs beyond its own, and the steps that are left in all
	)
	p, h, c := d.p, &l.health, d.p.Controller
	step := (l.T - h.since) / checkupEvery
	stepsLeft := d.timeLeft(l) / step
	// On a smooth field a step moves the state by a fair share of its size.
	move, peak := step*floats.Norm(d.Read(nil, i, c.Rate...), math.Inf(1)), d.get(c.Peak, i)
	atJump := p.Jumps() && d.get(c.ToJump, i) < nearJump*step
	if atJump && stepsLeft > worthRamps && move < atols*p.Atol+min(rtols*p.Rtol, chatterShare)*peak {
		h.chatters++
	} else {
		h.chatters = 0
		notKnownStiff := l.mode == 0 && finite.Is(h.patience)
		if notKnownStiff && stepsLeft > worthLoosening && move < heldUpShare*peak {
			d.loosen(i)
		}
	}
	switch {
	case h.chatters > 1 && l.mode&kernel.Sliding == 0:
		l.mode |= kernel.Sliding
		d.Warn(i, "the state slides along a discontinuity of the rates near t = %.6g; from there on, "+
			"jumps are ramps of relative width %.0e, which limits the accuracy to about that", d.Time(i), p.RampWidth())
	case h.chatters > longChatter && stepsLeft*float64(d.elements+overhead) > unbearable:
		d.Retire(i, Chatter)
	case d.MaxSteps > 0 && h.checkup >= d.MaxSteps:
		d.Retire(i, Exhausted)
	case h.checkup&(h.checkup-1) == 0 && h.growth.runsAway(h.checkup, l.T, l.target, peak):
		d.Retire(i, Runaway)
	case h.checkup%stallEvery != 0:
	case (l.target-l.T)/(l.T-h.longSince)*stallEvery > hopeless:
		d.Retire(i, Crawl)
	default:
		h.longSince = l.T
	}
	h.since, h.checkup = l.T, h.checkup+checkupEvery
}

// runsAway notes a doubling, and reports whether the quickening has been steady and puts the target out of reach.
func (g *growth) runsAway(steps int, t, target, peak float64) bool {
	const (
		more                  = 1.15  // a ratio; that of the time gained is 2 at a steady pace, and 1.4 if a frequency rises linearly
		steady, longSteady    = 8, 11 // doublings, each of which halves the step
		mostStepsWhileGrowing = 1e7
	)
	before := *g
	*g = growth{t: t, gained: t - before.t, peak: peak}
	if g.gained < more*before.gained {
		g.quickening = before.quickening + 1
		if peak > more*before.peak {
			g.growing = before.growing + 1
		}
	}
	needed := float64(steps) * math.Exp2((target-t)/g.gained)
	return g.growing >= steady && needed > mostStepsWhileGrowing || g.quickening >= longSteady && needed > hopeless
}

// loosen raises the default absolute tolerance of very small states, if there are any. That
// frees a run which is held up by a state that is only the rounding error of larger terms.
func (d *Driver) loosen(i int) (loosened bool) {
	const factor, rounding = 1e3, 1e-15 // no scale is raised past 1, and each at once above the rounding errors of 1
	scales := d.Read(nil, i, d.p.Controller.Scales...)
	for j, old := range scales {
		if old < 1/factor {
			scales[j], loosened = factor*max(old, rounding), true
		}
	}
	d.write(scales, i, d.p.Controller.Scales...)
	if h := &d.Lanes[i].health; loosened && !h.loosened {
		h.loosened = true
		d.Warn(i, "a very small state held the steps up at t = %.6g, as rounding errors do, "+
			"so its absolute tolerance was raised, to %g at most; give atol to decide that yourself", d.Time(i), d.p.Atol)
	}
	return loosened
}
