package ode

import (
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
