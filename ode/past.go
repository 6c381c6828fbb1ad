package ode

import (
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
)

// Past appends a lane's flat state at the time t, which must lie within the longest delay before its own.
// A state whose past is not kept has its present value. That of a state is kept if a delay with one lag
// depends on it, or if one with an array of lags is that of the state itself, or of a view of it.
func (in *Integrator) Past(dst []float64, i int, t float64) []float64 {
	first := len(dst)
	dst = in.State(dst, i)
	if in.program.Past == nil || t >= in.Time(i) {
		return dst
	}
	x := dst[first:]
	if t >= in.start {
		in.driver.Recall(x, i, t)
		return dst
	}
	in.driver.Read(x[:0], i, in.program.Past.Starts...)
	sys := in.sys.WithInputs(in.driver.Read(nil, i, in.program.Inputs...)...)
	for k, part := range sys.Split(x) {
		if history := sys.States[k].History; history != nil {
			copy(part.Data, sys.Eval(t, x, expr.Broadcast(history, part.Shape))[0].Data)
		}
	}
	return dst
}

// TransformPast applies a linear map of the flat state to a lane's present, and to all that
// [Integrator.Past] gives of its past but a history formula. That rescales tangent vectors. The map
// must not take states whose past is not kept into those whose past is.
func (in *Integrator) TransformPast(i int, transform func(x []float64)) {
	in.driver.Transform(i, transform)
}

// diagnoseLags looks for a delay that is out of reach at a time and a state.
func (in *Integrator) diagnoseLags(i int, t float64, x []float64) (f Failure, found bool) {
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
