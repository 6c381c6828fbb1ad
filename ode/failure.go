package ode

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/ode/internal/graph"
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

// failIfNotFinite fails a lane whose flat state x is not finite, and reports whether it did.
func (in *Integrator) failIfNotFinite(i int, x []float64, format string) bool {
	at := finite.FirstNot(x)
	if at >= 0 {
		in.fail(i, NotANumber, in.sys.Label(at), format)
	}
	return at >= 0
}

// rateAt returns the rate at a time and a state, with a lane's inputs and switches.
func (in *Integrator) rateAt(i int, t float64, x []float64) []float64 {
	return in.evaluate(nil, in.kernels.rates, i, t, x)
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
	if finite.All(rate) {
		ahead = in.rateAt(i, t+h, floats.AddScaledTo(make([]float64, len(x)), x, h, rate))
	}
	remedy := ""
	if in.fixed() {
		remedy = ". If the true solution does not, dt is too large: use a smaller one, or leave the solver out"
	}
	blowsUp := "%s blows up at t = %.9g; check the signs in its equation, or end the run before then" + remedy
	if largest := floats.MaxIdx(graph.Map(x, math.Abs)); math.Abs(x[largest]) > 1e30 {
		in.fail(i, BlowUp, in.sys.Label(largest), blowsUp)
		return
	}
	if culprit := slices.IndexFunc(ahead, math.IsNaN); culprit >= 0 {
		in.fail(i, NotANumber, in.sys.Label(culprit), "the rate of %s is not a number at t = %.9g; look in its equation for 0/0, "+
			"for a root, logarithm or power of a value that turns negative, or for 0 times an overflow, which if(c, a, 0) avoids"+remedy)
		return
	}
	culprit := finite.FirstNot(ahead)
	if culprit < 0 {
		culprit = fastest(x, rate)
	}
	switch name, growing := in.sys.Label(culprit), x[culprit]*rate[culprit] > 0; {
	case !finite.Is(rate[culprit]) && !growing:
		in.fail(i, BlowUp, name, "the rate of %s is infinite at t = %.9g; look in its equation for a division by 0 or an overflow")
	case growing || in.fixed():
		in.fail(i, BlowUp, name, blowsUp)
	default:
		in.fail(i, VanishingStep, name, "the step vanishes as %s changes ever faster at t = %.9g; look in its equation "+
			"for a division by a value that nears 0, or loosen rtol and atol")
	}
}
