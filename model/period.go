package model

import (
	"math/rand/v2"
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// Angles returns the period of each element of the flat state, with 0 for one that is no angle. It
// returns nil if there is none. An element is an angle if the model declares it, or if the rates,
// the noise and the events repeat with it, through sin, cos, tan, mod or floor. The inputs are at their defaults.
func (s *System) Angles() []float64 {
	var periods []float64
	for _, state := range s.States {
		periods = append(periods, slices.Repeat([]float64{state.Period}, state.Var.Shape.Size())...)
	}
	if shifts := s.Undelayed().shiftsBy(s.Vars()); shifts != nil {
		random := rand.New(rand.NewPCG(1, 1))
		for _, group := range shifts.candidates() {
			turns := make([]float64, len(periods))
			for _, i := range group {
				turns[i] = float64(1 + random.IntN(min(len(group), 7))) // unequal, since differences of phases would hide equal turns
			}
			turns[group[0]] = 1 // so that they have no common factor
			period := shifts.period(turns, shifts.sys.Defaults())
			for _, i := range group {
				periods[i] = period
			}
		}
	}
	if slices.Max(periods) == 0 {
		return nil
	}
	return periods
}

// DrivePeriod returns the least time after which the rates, the noise and the events repeat, with
// the inputs at their defaults. It is 0 if they do not depend on time, or do not repeat.
func (s *System) DrivePeriod() float64 { return s.DrivePeriods()(s.Defaults()) }

// DrivePeriods returns [System.DrivePeriod] as a function of the flat values of the inputs, which goroutines may share.
func (s *System) DrivePeriods() func(inputs []float64) float64 {
	shifts := s.Undelayed().shiftsBy([]*expr.Node{s.Time})
	return func(inputs []float64) float64 {
		if shifts == nil {
			return 0
		}
		return shifts.period([]float64{1}, inputs)
	}
}
