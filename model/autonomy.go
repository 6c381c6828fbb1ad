package model

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// Autonomous reports whether the rates do not depend on time.
func (s *System) Autonomous() bool {
	roots := s.Rates()
	for _, delay := range s.Delays {
		roots = append(roots, delay.Of, delay.Lag)
	}
	return !slices.Contains(expr.Order(roots...), s.Time)
}

// Noisy reports whether any state has noise.
func (s *System) Noisy() bool {
	return slices.ContainsFunc(s.States, func(state State) bool { return state.Noise != nil })
}

// RequireAutonomous returns an [*expr.Error] if the rates depend on time or the system has
// noise or delays. The consequence completes "so it ...", as in "has no equilibria".
func (s *System) RequireAutonomous(consequence string) (err error) {
	defer expr.Catch(&err)
	s.refuseDelays()
	var pos expr.Pos
	if s.Spec != nil {
		pos = s.Spec.Pos
	}
	switch {
	case s.Noisy():
		return expr.Errorf(pos, "the model has noise, so it %s; this analysis needs a noise-free system: remove noise, or set its size to 0", consequence)
	case !s.Autonomous() && (s.Spec != nil || s.seemsToUseTime()):
		return expr.Errorf(pos, "the rates depend on t, so the model %s; this analysis needs an autonomous system: hold the input constant as a parameter", consequence)
	}
	return nil
}

func (s *System) refuseDelays() {
	if len(s.Delays) > 0 {
		failAt(s.Delays[0].Pos, "this analysis does not support delays; set them to 0 to analyse the model without them")
	}
}

// seemsToUseTime tries a Go function that has not said whether it uses t at a few unrelated times.
func (s *System) seemsToUseTime() bool {
	x := s.Initial()
	for i := range x {
		x[i] += 1e-3 // a start at rest may hide a factor
	}
	at := func(t float64) []float64 { return s.Eval(t, x, expr.Flatten(s.Rates()...))[0].Data }
	return slices.ContainsFunc([]float64{0.731, 17.3, 1234.5}, func(t float64) bool { return slices.Compare(at(t), at(0)) != 0 })
}
