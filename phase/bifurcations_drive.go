package phase

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase/internal/flow"
)

// suspend makes the study one of a driven system's suspension, in which the phase of the drive is one more angle and
// the locked responses are cycles.
func (s *study) suspend(sys *model.System) error {
	period := s.drivePeriod(sys)
	if period == nil {
		return invalid("the period of the drive changes with the parameter, but not in proportion to it or its inverse; vary the period or the frequency itself, of a drive that has one")
	}
	sys, s.region = flow.Suspended(sys, s.region)
	s.sys = sys.Derive(func(d *model.System) {
		last := len(d.Inputs) - 1
		d.Substitute(map[*expr.Node]*expr.Node{d.Inputs[last].Var: period})
		d.Inputs = d.Inputs[:last]
	})
	s.initial = append(s.initial, 0)
	return nil
}

// drivePeriod returns the graph of the period, which must be proportional to the power -1, 0 or 1 of each parameter, or nil.
func (s *study) drivePeriod(sys *model.System) *expr.Node {
	const rounding = 1e-9
	periodAt, middle := sys.DrivePeriods(), s.inputsAt(sys, generic, generic)
	base := periodAt(middle)
	period, variables := expr.Number(base), expr.Flatten(sys.Arguments()[len(sys.States):]...)
	for _, p := range s.ranges {
		powers := []float64{-1, 0, 1}
		for _, share := range []float64{generic / 3, 1 - generic/4} {
			inputs := slices.Clone(middle)
			inputs[p.Input] = p.Value(share)
			ratio, change := inputs[p.Input]/middle[p.Input], periodAt(inputs)/base
			powers = slices.DeleteFunc(powers, func(power float64) bool { return !(math.Abs(math.Pow(ratio, power)/change-1) < rounding) })
		}
		if len(powers) == 0 {
			return nil
		} else if powers[0] != 0 {
			period = expr.Mul(period, expr.Apply("pow", expr.Scale(1/middle[p.Input], expr.At(variables, p.Input)), expr.Number(powers[0])))
		}
	}
	return period
}

// dropPhase removes the phase of the drive, which follows the n elements of the state, from a diagram.
func (d *Diagram) dropPhase(n int) {
	without := func(x []float64) []float64 { return slices.Concat(x[:n], x[n+1:]) }
	d.Region.Min, d.Region.Max = without(d.Region.Min), without(d.Region.Max)
	for _, b := range d.Cycles {
		for i := range b.Values {
			b.States[i], b.Min[i], b.Max[i] = without(b.States[i]), without(b.Min[i]), without(b.Max[i])
		}
	}
	for i, p := range d.CyclePoints {
		d.CyclePoints[i].State, d.CyclePoints[i].Min, d.CyclePoints[i].Max = without(p.State), without(p.Min), without(p.Max)
	}
}
