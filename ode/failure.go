package ode

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/drive"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// Failure says why a run could not go on.
type Failure struct {
	Cause Cause
	// Name is the element of the state, or of the event, that is most to blame.
	Name string
	T    float64

	format string // takes the name and the time
	// operation, if set, finds where a rate turned into NaN. That is slow, so it waits for a reader.
	operation func() string
}

// Error names the state or the event, the time and a remedy.
func (f *Failure) Error() string {
	text := fmt.Sprintf(f.format, f.Name, f.T)
	if f.operation != nil {
		if operation := f.operation(); operation != "" {
			return strings.Replace(text, ";", ", from "+operation+";", 1)
		}
	}
	return text
}

// Cause is the kind of a [Failure]. Tables of sweeps store its numbers and words, so those never change.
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
	return [...]string{"none", "blow-up", "not-a-number", "vanishing-step", "no-progress", "pile-up"}[c]
}

// failure returns why a lane's run could not go on, or nil.
func (in *Integrator) failure(i int) *Failure {
	l := &in.driver.Lanes[i]
	if l.Status <= drive.Stopped {
		return nil
	}
	f, x := failures[l.Status], in.State(nil, i)
	switch l.Status {
	case drive.BadStart, drive.BadReset:
		f.Name = in.sys.Label(finite.FirstNot(x))
	case drive.Undefined, drive.PileUp:
		event := in.sys.Events[l.Event]
		f.Name = model.Label(event.Name, event.When.Shape, l.Element)
	case drive.Runaway:
		f.Name = in.sys.Label(floats.MaxIdx(graph.Map(x, math.Abs)))
	case drive.NoStep:
		f = in.diagnose(i, x)
	default:
		f.Name = in.sys.Label(fastest(x, in.rateAt(i, l.T, x)))
	}
	f.T = in.Time(i)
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

// rateAt returns the rate at a time and a state, with a lane's inputs and switches.
func (in *Integrator) rateAt(i int, t float64, x []float64) []float64 {
	return in.driver.Evaluate(nil, in.program.RatesAt, i, t, x)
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
func (in *Integrator) diagnose(i int, x []float64) Failure {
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
	if largest := floats.MaxIdx(graph.Map(x, math.Abs)); math.Abs(x[largest]) > 1e30 {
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
