package additive

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// function returns an expression of u, in an activation's functions, as a Go function.
func function(t *testing.T, f family.Facts, gain float64, text string) func(float64) float64 {
	t.Helper()
	system, err := model.Spec{
		Parameters: []model.Def{model.Define("gain", gain)},
		Equations:  append(f.Functions(), model.Defs("u': 0; out: "+text)...),
	}.Build()
	if err != nil {
		t.Fatal(err)
	}
	return func(u float64) float64 { return system.Eval(0, []float64{u}, system.Lookup("out"))[0].Data[0] }
}

func TestActivationFacts(t *testing.T) {
	const gain = 1.7
	for _, name := range Activations {
		t.Run(string(name), func(t *testing.T) {
			f := family.FactsOf(name)
			phi := function(t, f, gain, "phi(u)")
			steepest := 0.0
			for u := -3.0; u < 3; u += 0.01 {
				slope := (phi(u+0.01) - phi(u)) / 0.01
				steepest = max(steepest, math.Abs(slope)/gain)
				if phi(u) < f.Low || phi(u) > f.High || f.Monotone() && slope < 0 {
					t.Fatalf("phi(%v) = %v, with slope %v", u, phi(u), slope)
				}
			}
			if steepest > f.Slope+1e-9 || steepest < 0.99*f.Slope && steepest < 50 {
				t.Errorf("the largest slope is %v, not %v", steepest, f.Slope)
			}
		})
	}
}

func TestEnergyTermsAndInverses(t *testing.T) {
	const gain = 1.7
	for _, name := range Activations {
		f := family.FactsOf(name)
		phi := function(t, f, gain, "phi(u)")
		for _, u := range []float64{-1.3, -0.1, 0.2, 2} {
			if f.Monotone() { // by parts, G(u) = u phi(u) - the integral of phi
				want := u*phi(u) - u*quad.Fixed(func(s float64) float64 { return phi(s * u) }, 0, 1, 1000, nil, 0)
				if got := function(t, f, gain, "G(u)")(u); math.Abs(got-want) > 1e-5 {
					t.Errorf("%s: G(%v) = %v, want %v", name, u, got, want)
				}
			}
			if f.Inverse != "" {
				if back := function(t, f, gain, f.Inverse)(phi(u)); math.Abs(back-u) > 1e-12 {
					t.Errorf("%s: the inverse takes phi(%v) to %v", name, u, back)
				}
			}
		}
	}
}

func TestEnergyTermIsFiniteAtSaturation(t *testing.T) {
	for _, name := range []Activation{Tanh, Logistic} {
		f := family.FactsOf(name)
		if got := function(t, f, 30, "G(u)")(-1000); math.Abs(got-math.Ln2/30) > 1e-15 {
			t.Errorf("%s: G tends to %v, want log(2)/30", name, got)
		}
	}
}
