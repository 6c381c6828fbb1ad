package ode

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Failure says why a run could not go on.
type Failure struct {
	Cause Cause
	// Name is the element of the state, or of the event, that is most to blame.
	Name string
	T    float64

	format string // takes the name and the time
}

// Error names the state or the event, the time and a remedy.
func (f *Failure) Error() string { return fmt.Sprintf(f.format, f.Name, f.T) }

// Cause is the kind of a [Failure].
type Cause int

// The causes of a [Failure].
const (
	BlowUp        Cause = iota + 1 // a state grows without bound
	NotANumber                     // a rate, a start or a reset is NaN
	VanishingStep                  // no step is short enough for the tolerance
	NoProgress                     // steps are too short ever to reach the end
	PileUp                         // an event fires ever faster
)

func (c Cause) String() string {
	return [...]string{"none", "blow-up", "not a number", "vanishing step", "no progress", "events pile up"}[c]
}

func (in *Integrator) fail(i int, cause Cause, name, format string) {
	in.lanes[i].failure = &Failure{cause, name, in.Time(i), format}
	in.retire(i, failed)
}

// rateAt returns the rate at a time and a state, with a lane's inputs and switches.
func (in *Integrator) rateAt(i int, t float64, x []float64) []float64 {
	in.put(in.at, i, t)
	in.write(in.y, i, x)
	in.execute(in.rate, 1)
	return in.read(nil, in.y, i)
}

// fastest returns the element that changes most for its size.
func fastest(x, rate []float64) int {
	speeds := make([]float64, len(x))
	floor := 1e-3*floats.Norm(x, math.Inf(1)) + 1e-300
	for j := range x {
		speeds[j] = math.Abs(rate[j]) / (math.Abs(x[j]) + floor)
	}
	return floats.MaxIdx(speeds)
}

// breakDown fails a lane that cannot take a step of length h, and finds out why.
func (in *Integrator) breakDown(i int, h float64) {
	t, x := in.lanes[i].t, in.read(nil, in.x, i)
	rate := in.rateAt(i, t, x)
	ahead := rate
	if unsound(rate) < 0 {
		ahead = in.rateAt(i, t+h, floats.AddScaledTo(make([]float64, len(x)), x, h, rate))
	}
	largest := floats.MaxIdx(mapped(x, math.Abs))
	culprit := slices.IndexFunc(ahead, math.IsNaN)
	huge := math.Abs(x[largest]) > 1e30
	if culprit < 0 || huge {
		if culprit = unsound(ahead); culprit < 0 || huge {
			culprit = fastest(x, rate)
		}
	}
	if huge {
		culprit = largest
	}
	remedy := ""
	if in.fixed() {
		remedy = ". If the true solution does not, dt is too large: use a smaller one, or leave the solver out"
	}
	name, growing := in.sys.Label(culprit), x[culprit]*rate[culprit] > 0
	switch {
	case !huge && math.IsNaN(ahead[culprit]):
		in.fail(i, NotANumber, name, "the rate of %s is not a number at t = %.9g; look in its equation for 0/0, for a root, logarithm or "+
			"power of a value that turns negative, or for 0 times an overflow, which if(c, a, 0) avoids"+remedy)
	case !huge && !finite(rate[culprit]) && !growing:
		in.fail(i, BlowUp, name, "the rate of %s is infinite at t = %.9g; look in its equation for a division by 0 or an overflow")
	case huge || growing || in.fixed():
		in.fail(i, BlowUp, name, "%s blows up at t = %.9g; check the signs in its equation, or end the run before then"+remedy)
	default:
		in.fail(i, VanishingStep, name, "the step vanishes as %s changes ever faster at t = %.9g; look in its equation "+
			"for a division by a value that nears 0, or loosen rtol and atol")
	}
}

const (
	checkupEvery = 1 << 10 // steps tried
	stallEvery   = 1 << 18
	// firstPatience is how many steps must speak for the other family of methods.
	firstPatience = 15
	// worthCompiling is how many explicit steps are too few to compile the implicit one for.
	worthCompiling = 500
)

// health is what Go remembers between checkups of an adaptive run.
type health struct {
	checkup          int     // the count of steps tried at which the next is due
	since, longSince float64 // the times of the last checkup, and of the last look for a stall
	resolved         int     // the count of steps tried when one was last seen to advance the time
	chatters         int     // checkups in a row that found chatter
	loosened         bool
	patience         float64
	waited           float64 // the patience that the last change to implicit steps took
}

// examine looks after an adaptive lane that has come to wait.
func (in *Integrator) examine(i int) {
	l, c := &in.lanes[i], &in.control
	h, tried := in.get(c.h, i), l.Steps+l.Rejected
	if in.get(c.evidence, i) >= l.health.patience {
		in.changeMethod(i)
	}
	switch {
	case h >= 4*epsilon*math.Abs(l.t)+1e-200 || l.t >= l.target:
		l.health.resolved = tried
		if tried >= l.health.checkup {
			in.checkup(i)
		}
	case in.mayOutrunClock() && h >= 1e-200 && tried < l.health.resolved+32*checkupEvery:
		l.health.checkup = tried - tried%checkupEvery + checkupEvery
	case in.loosen(i):
		in.assign(i, prime)
	default:
		in.breakDown(i, 1000*(epsilon*math.Abs(l.t)+h))
	}
}

// loosen raises the default absolute tolerance of very small states, if there are any. That
// frees a run which is held up by a state that is only the rounding error of larger terms.
func (in *Integrator) loosen(i int) (loosened bool) {
	scales := in.read(nil, in.control.scales, i)
	for j, old := range scales {
		if old < 1e-3 {
			scales[j], loosened = 1e3*max(old, 1e-15), true
		}
	}
	in.write(in.control.scales, i, scales)
	if l := &in.lanes[i]; loosened && !l.health.loosened {
		l.health.loosened = true
		l.warnings = append(l.warnings, fmt.Sprintf("a very small state held the steps up at t = %.6g, as rounding errors do, "+
			"so its absolute tolerance was raised, to %g at most; give atol to decide that yourself", in.Time(i), in.Atol))
	}
	return loosened
}

// changeMethod waits until the explicit steps have cost as much as a few implicit ones, and
// twice as long each time that the change did not last.
func (in *Integrator) changeMethod(i int) {
	l := &in.lanes[i]
	switch {
	case l.mode&stiff != 0:
		l.mode &^= stiff
		l.health.patience = min(2*l.health.waited, 1000*in.implicitCost())
	case l.health.patience < worthCompiling && l.target-l.t < 2*worthCompiling*in.get(in.control.h, i):
		l.health.patience = worthCompiling
		return
	case in.size > MaxStiffSize && l.health.patience < 1e4:
		l.health.patience = 1e4
		return
	case in.size > MaxStiffSize:
		in.stayExplicit(i, fmt.Sprintf("it has over %d state elements", MaxStiffSize))
	case l.health.patience < firstPatience/2*in.implicitCost():
		l.health.patience = firstPatience * in.implicitCost()
		return
	default:
		if _, err := in.step[l.mode|stiff](); err != nil {
			in.stayExplicit(i, err.Error())
			return
		}
		l.mode |= stiff
		l.health.waited, l.health.patience = l.health.patience, firstPatience
	}
	in.put(in.control.evidence, i, 0)
}

func (in *Integrator) stayExplicit(i int, reason string) {
	l := &in.lanes[i]
	l.health.patience = math.Inf(1)
	l.warnings = append(l.warnings, fmt.Sprintf("the system is stiff from t = %.6g, but the method stays explicit, which is slow though no less accurate: %s", in.Time(i), reason))
}

// checkup looks for sliding, and for a run that will never end.
func (in *Integrator) checkup(i int) {
	l, h := &in.lanes[i], &in.lanes[i].health
	step := (l.t - h.since) / checkupEvery
	left := (l.target - l.t) / step
	move, peak := step*floats.Norm(in.read(nil, in.k, i), math.Inf(1)), in.get(in.control.peak, i)
	// On a smooth field a step moves the state by a fair share of its size. In chatter the state
	// is at a jump, and moves not much further than the tolerance.
	if in.stateJumps && left > 1e5 && in.get(in.control.toJump, i) < 300*step && move < 1e3*in.Atol+min(1e4*in.Rtol, 1e-3)*peak {
		h.chatters++
	} else if h.chatters = 0; left > 1e7 && move < 1e-4*peak && l.mode == 0 && finite(h.patience) {
		in.loosen(i)
	}
	switch {
	case h.chatters > 1 && l.mode&softened == 0:
		l.mode |= softened
		l.warnings = append(l.warnings, fmt.Sprintf("the state slides along a discontinuity of the rates near t = %.6g; from there on, "+
			"jumps are ramps of relative width %.0e, which limits the accuracy to about that", in.Time(i), in.rampWidth()))
	case h.chatters > 64 && left*float64(in.size+10) > 1e9:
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
	in.fail(i, NoProgress, in.sys.Label(fastest(in.read(nil, in.x, i), in.read(nil, in.k, i))), format)
}
