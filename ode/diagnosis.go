package ode

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/round"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/drive"
	"github.com/dynsim/dynsim/ode/internal/shadow"
)

// failure returns why a lane's run could not go on, or nil.
func (in *runner) failure(i int) *Failure {
	l := &in.driver.Lanes[i]
	if l.Status <= drive.Stopped {
		return nil
	}
	f, x := failures[l.Status], in.driver.State(nil, i)
	switch l.Status {
	case drive.BadStart, drive.BadReset:
		f.Name = in.sys.Label(finite.FirstNot(x))
	case drive.Undefined, drive.PileUp:
		event := in.sys.Events[l.Event]
		f.Name = model.Label(event.Name, event.When.Shape, l.Element)
	case drive.Runaway:
		f.Name = in.sys.Label(floats.MaxIdx(lists.Map(x, math.Abs)))
	case drive.NoStep:
		f = in.diagnose(i, x)
	default:
		f.Name = in.sys.Label(fastest(x, in.rateAt(i, l.T, x)))
	}
	f.T = in.driver.Time(i)
	return &f
}

var failures = map[drive.Status]Failure{
	drive.BadStart: {Cause: NotANumber, format: "%s is not a finite number at t = %.9g; check its initial value"},
	drive.BadReset: {Cause: NotANumber, format: "an event sets %s to a value that is not a finite number at t = %.9g; check its set"},
	drive.Undefined: {Cause: NotANumber, format: "the condition of %s compares a value that is not a number from t = %.9g; look in it for 0/0, " +
		"or for a root, logarithm or power of a value that turns negative, and guard that, as in x > 0 and log(x) > 1"},
	drive.PileUp: {Cause: PileUp, format: "the event %s fires ever faster and piles up at t = %.9g; " +
		"make its reset leave the threshold by a fixed amount, or add an event with stop: true that ends the run before then"},
	drive.Chatter: {Cause: NoProgress, format: "the run makes no progress, as %s chatters across a discontinuity at t = %.9g; " +
		"make the jump smooth, as with tanh, or give a fixed dt"},
	drive.Exhausted: {Cause: NoProgress, format: "the run has used up its steps, which %s keeps short, at t = %.9g"},
	drive.Runaway: {Cause: BlowUp, format: "the run blows up: %s is the largest state at t = %.9g, and the steps have long been shrinking so fast " +
		"that the end is out of reach; check the signs in the equations, end the run sooner, or give a fixed dt"},
	drive.Crawl: {Cause: NoProgress, format: "the run makes no progress, as %s keeps the steps too short at t = %.9g ever to reach the end; " +
		"leave the method out if the system is stiff, or shorten the time"},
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

// diagnose finds out why a lane cannot take a step from the state x.
func (in *runner) diagnose(i int, x []float64) Failure {
	t, h := in.driver.Lanes[i].T, in.driver.Lanes[i].FailedStep
	rate := in.rateAt(i, t, x)
	ahead, y := rate, x
	if finite.All(rate) {
		t, y = t+h, floats.AddScaledTo(make([]float64, len(x)), x, h, rate)
		ahead = in.rateAt(i, t, y)
	}
	if f, found := in.diagnoseLags(i, t, y); found {
		return f
	}
	inputs := in.driver.Read(nil, i, in.program.Inputs...)
	blame := func(cause Cause, element int, format string) Failure {
		f := Failure{Cause: cause, Name: in.sys.Label(element), format: format}
		if sys, at := in.sys, in.direction*t; cause == NotANumber || !finite.All(rate) {
			f.operation = sync.OnceValue(func() string { return sys.WithInputs(inputs...).Undefined(at, y) })
		}
		return f
	}
	remedy := ""
	if in.fixed() {
		remedy = ". If the true solution does not, dt is too large: use a smaller one, or leave the solver out"
	}
	blowsUp := "%s blows up at t = %.9g; check the signs in its equation, or end the run before then" + remedy
	if largest := floats.MaxIdx(lists.Map(x, math.Abs)); math.Abs(x[largest]) > 1e30 {
		return blame(BlowUp, largest, blowsUp)
	}
	if culprit := slices.IndexFunc(ahead, math.IsNaN); culprit >= 0 {
		return blame(NotANumber, culprit, "the rate of %s is not a number at t = %.9g; look in its equation for 0/0, "+
			"for a root, logarithm or power of a value that turns negative, or for 0 times an overflow, which if(c, a, 0) avoids"+remedy)
	}
	culprit := finite.FirstNot(ahead)
	if culprit < 0 {
		culprit = fastest(x, rate)
	}
	switch growing := x[culprit]*rate[culprit] > 0; {
	case !finite.Is(rate[culprit]) && !growing:
		return blame(BlowUp, culprit, "the rate of %s is infinite at t = %.9g; look in its equation for a division by 0 or an overflow")
	case growing || in.fixed():
		return blame(BlowUp, culprit, blowsUp)
	default:
		return blame(VanishingStep, culprit, "the step vanishes as %s changes ever faster at t = %.9g; look in its equation "+
			"for a division by a value that nears 0, or loosen rtol and atol")
	}
}

// diagnoseLags looks for a delay that is out of reach at a time and a state.
func (in *runner) diagnoseLags(i int, t float64, x []float64) (f Failure, found bool) {
	at := slices.Index(in.driver.Evaluate(nil, in.program.OutOfReach, i, t, x), 1)
	if at < 0 {
		return f, false
	}
	f = Failure{Cause: NotANumber, format: "%s turns negative or is not a number at t = %.9g, and the future is not known; keep it at 0 or more, as with max(tau, 0)"}
	if in.driver.Evaluate(nil, in.program.Lags, i, t, x)[at] >= 0 {
		f.format = "%s grows so fast at t = %.9g that it reaches past what is kept, which is four times the longest so far; " +
			"state its limit, as with min(tau, 100), and that much is kept"
	}
	for _, delay := range in.program.Rolled.Delays {
		if f.Name = strings.TrimSuffix("the delay at "+delay.Pos.String(), " at "); at < delay.Lag.Shape.Size() {
			break
		}
		at -= delay.Lag.Shape.Size()
	}
	return f, true
}

// judgeNoise compares the step with the fastest rate at some states of a lane. Euler-Maruyama inflates
// the variance of a mode with rate λ by λ dt/2, which no run without noise shows.
func (in *runner) judgeNoise(i int, times []float64, states ...[]float64) (warning string) {
	fastest := 0.0
	for k, x := range states {
		fastest = max(fastest, spectralRadius(x, func(x []float64) []float64 { return in.rateAt(i, in.direction*times[k], x) }))
	}
	if !(fastest*in.Dt/2 > 5*shadow.Reliable) {
		return ""
	}
	return fmt.Sprintf("dt = %g is too large to trust with noise: the fastest time scale is %.2g; dt = %g would do",
		in.Dt, 1/fastest, round.Down(2*shadow.Reliable/fastest))
}
