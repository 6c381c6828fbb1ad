package flow

import (
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// NewDriven compiles a system whose dependence on time is periodic, as its suspension: an autonomous system with one more
// element, the phase of the drive, which is an angle that counts periods from the start. The period is one more input.
// The attractors of the suspension, seen at phase 0, are those of the stroboscopic map.
func NewDriven(sys *model.System, region equilibrium.Region) (*Flow, error) {
	phase, period := expr.Var("phase", nil), expr.Var("period", nil)
	suspension := sys.Derive(func(d *model.System) {
		d.Substitute(map[*expr.Node]*expr.Node{d.Time: expr.Add(expr.Number(d.Start), expr.Mul(phase, period))})
		for i, state := range sys.States { // the past is a function of the time before the start
			d.States[i].History = state.History
		}
		d.Inputs = append(d.Inputs, model.Input{Name: "the period of the drive", Var: period, Default: []float64{sys.DrivePeriod()}})
		d.States = append(d.States, model.State{
			Name: "the phase of the drive", Var: phase, Rate: expr.Div(expr.Number(1), period), Initial: expr.Number(0), Period: 1,
		})
	})
	region.Min, region.Max = append(slices.Clip(region.Min), 0), append(slices.Clip(region.Max), 1)
	f, err := New(suspension, region)
	if err == nil {
		f.drivePeriod = sys.DrivePeriods()
	}
	return f, err
}

// Drive returns the period of the drive, or 0 if there is none.
func (f *Flow) Drive() float64 {
	if f.drivePeriod == nil {
		return 0
	}
	return f.Inputs[len(f.Inputs)-1]
}
