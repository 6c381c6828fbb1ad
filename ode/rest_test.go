package ode

import (
	"math"
	"slices"
	"testing"

	"github.com/dynsim/dynsim/model"
)

func TestARestingRunSkipsToTheNextSwitch(t *testing.T) {
	system, err := model.Spec{Equations: model.Defs("dx/dt: -x + pulse(1e5, 1e5)"), Time: model.Of(3e5)}.Build()
	if err != nil {
		t.Fatal(err)
	}
	for _, solver := range []model.Solver{{Dt: 0.1}, {MaxDt: 0.1}} {
		var switches []float64
		path, err := Collect(t.Context(), system, &Options{
			Settings: Settings{Solver: solver}, Every: 5e4,
			OnSwitch: func(row *Row) error {
				switches = append(switches, row.T, math.Round(row.State[0]))
				return nil
			},
			Resting: func(row *Row) bool {
				return math.Mod(row.T, 1e5) > 1 && math.Abs(row.State[0]-math.Round(row.State[0])) < 1e-12
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		rows := slices.EqualFunc(path.Column(0), []float64{0, 0, 0, 1, 1, 0, 0}, func(a, b float64) bool { return math.Abs(a-b) < 1e-11 })
		if !rows || !slices.Equal(switches, []float64{1e5, 0, 2e5, 1}) || path.Steps > 1e6 || path.T != 3e5 {
			t.Errorf("%+v: rows %v, switches %v, %d steps to t = %g", solver, path.Column(0), switches, path.Steps, path.T)
		}
	}
}
