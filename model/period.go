package model

import (
	"math"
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

// wrapDeclaredAngles makes the equations repeat with each state that is declared to be an angle, where they
// do not already. They then see it within one turn, which starts at 0, or where a region of one turn does.
func (s *System) wrapDeclaredAngles() {
	if !slices.ContainsFunc(s.States, func(state State) bool { return state.Period > 0 }) {
		return
	}
	found := s.Derive(func(d *System) {
		for i := range d.States {
			d.States[i].Period = 0
		}
	}).Angles()
	if found == nil {
		found = make([]float64, s.Size())
	}
	for i, periods := range s.Split(found) {
		state := s.States[i]
		if state.Period > 0 && slices.ContainsFunc(periods.Data, func(own float64) bool { return !isMultiple(state.Period, own) }) {
			s.wrap(i)
		}
	}
}

// roundedTurn is the relative error of a period that is typed to a few digits, such as 6.2832.
const roundedTurn = 1e-4

func isMultiple(period, unit float64) bool {
	return unit > 0 && math.Abs(math.Remainder(period, unit)) <= roundedTurn*period
}

func (s *System) wrap(i int) {
	state, first := s.States[i], 0.0
	if r := state.Region; r != nil && math.Abs(r.Max-r.Min-state.Period) <= roundedTurn*state.Period {
		first = r.Min
	}
	period := expr.Number(state.Period)
	turns := expr.Apply("floor", expr.Div(expr.Sub(state.Var, expr.Number(first)), period))
	unwrapped := slices.Clone(s.Events)
	s.Substitute(map[*expr.Node]*expr.Node{state.Var: expr.Sub(state.Var, expr.Mul(period, turns))})
	for k, e := range s.Events {
		if slices.ContainsFunc(e.Set, func(r Reset) bool { return r.State == i }) { // it may wait for the end of the turn, to start the next itself
			s.Events[k].When = unwrapped[k].When
		}
	}
}
