package spectrum_test

import (
	"math"
	"testing"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/spectrum"
)

func TestAnOrnsteinUhlenbeckProcessIsLorentzian(t *testing.T) {
	const rate, noise = 2.0, 3.0
	spec := model.Spec{
		Equations: model.Defs("dx/dt: 2*(50 - x)"), Initial: model.Defs("x: zeros(100)"), Noise: model.Defs("x: 3"),
		Time: model.Of(110), Solver: model.Solver{Dt: 0.01},
	}
	sys, err := spec.Build()
	if err != nil {
		t.Fatal(err)
	}
	signals, err := spectrum.Record(t.Context(), sys, 10, 0.01, sys.Lookup("x"))
	if err != nil {
		t.Fatal(err)
	}
	power, correlation := signals[0].Power(), signals[0].Autocorrelation()
	for i, f := range power.Positions()[2:100] {
		omega := 2 * math.Pi * f
		if got, want := power.Values[i+2], 2*noise*noise/(rate*rate+omega*omega); math.Abs(got/want-1) > 0.15 {
			t.Errorf("the density at %g is %g, want %g", f, got, want)
		}
	}
	for i, lag := range correlation.Positions()[:300] {
		if got, want := correlation.Values[i], math.Exp(-rate*lag); math.Abs(got-want) > 0.04 {
			t.Errorf("the correlation at %g is %g, want %g", lag, got, want)
		}
	}
	if _, err := spectrum.Record(t.Context(), sys, 109.9, 0.01, sys.Lookup("x")); err == nil {
		t.Error("ten samples are accepted")
	}
}
