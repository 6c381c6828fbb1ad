package phase_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dynsim/dynsim/phase"
)

func plane(t *testing.T, equations, region string) *phase.ParameterPlane {
	t.Helper()
	sys := system(t, equations, "a = 0; b = 0", "", region)
	return must(phase.BifurcationCurves(t.Context(), sys, phase.Parameter{Name: "a", From: -0.5, To: 0.4}, phase.Parameter{Name: "b", From: -0.6, To: 0.7}))(t)
}

func TestNormalFormsInTwoParameters(t *testing.T) {
	t.Parallel()
	type curves map[phase.Type]func(a, b float64) float64 // what is 0 along each
	for _, c := range []struct {
		equations, region string
		point             phase.Type
		curves            curves
		regimes           map[[2]float64]string
	}{
		{
			"x' = a + b*x - x^3", "x = [-2, 2]", phase.Cusp,
			curves{phase.Fold: func(a, b float64) float64 { return 4*b*b*b - 27*a*a }},
			map[[2]float64]string{{0.05, 0.5}: "2 rests", {0.3, 0.5}: "rest"},
		},
		{
			"x' = y; y' = a + b*x + x^2 - x*y", "x = [-2, 2]; y = [-2, 2]", phase.BogdanovTakens,
			curves{
				phase.Fold: func(a, b float64) float64 { return 4*a - b*b },
				phase.Hopf: func(a, _ float64) float64 { return a },
			},
			map[[2]float64]string{{-0.03, -0.55}: "cycle", {0.03, -0.55}: "rest", {0.3, 0}: "no stable rest or cycle in the region"},
		},
		{
			"q = x^2 + y^2; g = a + b*q - q^2; x' = g*x - y; y' = g*y + x", square, phase.Bautin,
			curves{
				phase.Hopf:         func(a, _ float64) float64 { return a },
				phase.FoldOfCycles: func(a, b float64) float64 { return 4*a + b*b },
			},
			map[[2]float64]string{{-0.04, 0.6}: "rest + cycle", {0.2, 0}: "cycle", {-0.3, 0}: "rest"},
		},
		{
			"g = b + z - x^2 - y^2; x' = g*x - y; y' = g*y + x; z' = a - z^2", square + "; z = [-2, 2]", phase.ZeroHopf,
			curves{
				phase.Fold: func(a, _ float64) float64 { return a },
				phase.Hopf: func(a, b float64) float64 { return a - b*b },
			}, nil,
		},
		{
			"f = a - x^2 - y^2; g = b - u^2 - v^2; x' = f*x - y; y' = f*y + x; u' = g*u - e*v; v' = g*v + e*u; e = sqrt(2)",
			square + "; u = [-2, 2]; v = [-2, 2]", phase.DoubleHopf,
			curves{phase.Hopf: func(a, b float64) float64 { return a * b }, phase.NeimarkSacker: func(a, b float64) float64 { return a * b }}, nil,
		},
	} {
		t.Run(string(c.point), func(t *testing.T) {
			t.Parallel()
			p := plane(t, c.equations, c.region)
			if len(p.Points) != 1 || p.Points[0].Type != c.point || math.Hypot(p.Points[0].Value[0], p.Points[0].Value[1]) > 1e-7 {
				t.Errorf("the points are %v", p.Points)
			}
			for kind, zero := range c.curves {
				ofKind := slices.DeleteFunc(slices.Clone(p.Curves), func(c phase.BifurcationCurve) bool { return c.Type != kind })
				if len(ofKind) == 0 {
					t.Errorf("no %s curve", kind)
				}
				for _, curve := range ofKind {
					if i := slices.IndexFunc(curve.Points, func(at [2]float64) bool { return !(math.Abs(zero(at[0], at[1])) < 1e-5) }); i >= 0 {
						t.Errorf("the %s curve passes %v", kind, curve.Points[i])
					}
				}
			}
			for at, want := range c.regimes {
				if k := p.RegimeAt(at[0], at[1]); k < 0 || p.Regimes[k].String() != want {
					t.Errorf("at %v: regime %d of %v, want %s", at, k, p.Regimes, want)
				}
			}
		})
	}
}

func TestTheHopfCurveOfADelay(t *testing.T) {
	t.Parallel()
	sys := system(t, "v' = -v - tanh(gain*delay(v, tau))", "tau = 1; gain = 2", "", "v = [-2, 2]")
	p := must(phase.BifurcationCurves(t.Context(), sys, phase.Parameter{Name: "tau", From: 0, To: 1.2}, phase.Parameter{Name: "gain", From: 0.5, To: 6}))(t)
	if len(p.Curves) != 1 || p.Curves[0].Type != phase.Hopf || len(p.Warnings) != 1 || !strings.Contains(p.Warnings[0], "delays") {
		t.Fatal(len(p.Curves), p.Warnings)
	}
	for _, at := range p.Curves[0].Points {
		near(t, "the critical delay", at[0], math.Acos(-1/at[1])/math.Sqrt(at[1]*at[1]-1), 1e-8)
	}
	if got := fmt.Sprint(p.Regimes[p.RegimeAt(0.1, 5)], ", ", p.Regimes[p.RegimeAt(1, 5)]); got != "rest, no stable rest in the region" {
		t.Error(got)
	}
}

func TestDiagramsAreCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	sys := system(t, "x' = a + b*x - x^3", "a = 0; b = 0", "", "x = [-2, 2]")
	_, one := phase.Bifurcations(ctx, sys, "a", -1, 1)
	_, two := phase.BifurcationCurves(ctx, sys, phase.Parameter{Name: "a", To: 1}, phase.Parameter{Name: "b", To: 1})
	if !errors.Is(one, context.Canceled) || !errors.Is(two, context.Canceled) {
		t.Error(one, two)
	}
}
