package ode

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// These count the steps tried.
const (
	checkupEvery = 1 << 10
	stallEvery   = 1 << 18
	// mostOffTheClock is how many steps in a row may be too short for t to count.
	mostOffTheClock = 32 * checkupEvery
)

// health is what Go remembers between checkups of an adaptive run.
type health struct {
	checkup          int     // the count of steps tried at which the next is due
	since, longSince float64 // the times of the last checkup, and of the last look for a stall
	onTheClock       int     // the count of steps tried when one was last seen to advance the time
	chatters         int     // checkups in a row that found chatter
	loosened         bool
}

// examine looks after an adaptive lane that has come to wait.
func (in *Integrator) examine(i int) {
	l, c := &in.lanes[i], &in.controller
	if in.get(c.evidence, i) >= l.patience {
		in.changeMethod(i)
	}
	switch h, tried := in.get(c.h, i), l.tried(); {
	case h >= clockGrain*math.Abs(l.t)+tiniestStep || l.t >= l.target:
		l.health.onTheClock = tried
		if tried >= l.health.checkup {
			in.checkup(i)
		}
	case in.mayOutrunClock() && h >= tiniestStep && tried < l.health.onTheClock+mostOffTheClock:
		l.health.checkup = tried - tried%checkupEvery + checkupEvery
	case in.loosen(i):
		in.assign(i, prime)
	default:
		in.breakDown(i, 1000*(epsilon*math.Abs(l.t)+h))
	}
}

// checkup looks for sliding, and for a run that will never end.
func (in *Integrator) checkup(i int) {
	l, h, c := &in.lanes[i], &in.lanes[i].health, &in.controller
	step := (l.t - h.since) / checkupEvery
	stepsLeft := (l.target - l.t) / step
	// On a smooth field a step moves the state by a fair share of its size. In chatter the state
	// is at a jump, and moves not much further than the tolerance.
	move, peak := step*floats.Norm(in.read(nil, c.rate, i), math.Inf(1)), in.get(c.peak, i)
	atJump := in.jumpsWithState && in.get(c.toJump, i) < 300*step
	if atJump && stepsLeft > 1e5 && move < 1e3*in.Atol+min(1e4*in.Rtol, 1e-3)*peak {
		h.chatters++
	} else {
		h.chatters = 0
		notKnownStiff := l.mode == 0 && finite.Is(l.patience)
		if notKnownStiff && stepsLeft > 1e7 && move < 1e-4*peak {
			in.loosen(i)
		}
	}
	switch {
	case h.chatters > 1 && l.mode&softened == 0:
		l.mode |= softened
		in.warn(i, "the state slides along a discontinuity of the rates near t = %.6g; from there on, "+
			"jumps are ramps of relative width %.0e, which limits the accuracy to about that", in.Time(i), in.rampWidth())
	case h.chatters > 64 && stepsLeft*float64(in.size+10) > 1e9:
		in.stall(i, "the run makes no progress, as %s chatters across a discontinuity at t = %.9g; make the jump smooth, as with tanh, or give a fixed dt")
	case in.MaxSteps > 0 && h.checkup >= in.MaxSteps:
		in.stall(i, "the run has used up its steps, which %s keeps short, at t = %.9g")
	case h.checkup%stallEvery != 0:
	case (l.target-l.t)/(l.t-h.longSince)*stallEvery > 1e11:
		in.stall(i, "the run makes no progress, as %s keeps the steps too short at t = %.9g ever to reach the end; "+
			"leave the method out if the system is stiff, or shorten the time")
	default:
		h.longSince = l.t
	}
	h.since, h.checkup = l.t, h.checkup+checkupEvery
}

func (in *Integrator) stall(i int, format string) {
	culprit := fastest(in.read(nil, in.x, i), in.read(nil, in.controller.rate, i))
	in.fail(i, NoProgress, in.sys.Label(culprit), format)
}
