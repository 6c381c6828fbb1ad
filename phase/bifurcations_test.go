package phase_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dynsim/dynsim/internal/fixture/cases"
	"github.com/dynsim/dynsim/phase"
)

func diagram(t *testing.T, equations, region string, from, to float64) *phase.Diagram {
	t.Helper()
	return must(phase.Bifurcations(t.Context(), system(t, equations, "p = 0", "", region), "p", from, to))(t)
}

func describe(d *phase.Diagram) string {
	var parts []string
	for _, p := range d.Points {
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s %s %g", p.Criticality, p.Type, math.Round(p.Value*1e5)/1e5+0)))
	}
	return strings.Join(parts, ", ")
}

func TestReferenceBifurcations(t *testing.T) {
	t.Parallel()
	for _, c := range cases.All() {
		if c.Expect.Bifurcations == nil {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			sweep := c.Expect.Sweep
			d := must(phase.Bifurcations(t.Context(), c.System(), sweep.Parameter, sweep.From, sweep.To))(t)
			if len(d.Points) != len(c.Expect.Bifurcations) || d.Warnings != nil {
				t.Fatal(describe(d), d.Warnings)
			}
			for _, want := range c.Expect.Bifurcations {
				if !slices.ContainsFunc(d.Points, func(p phase.Bifurcation) bool {
					return string(p.Type) == want.Type && math.Abs(p.Value-want.Value)+math.Abs(p.Omega-want.Omega) < 1e-7 && math.Abs(p.State[0]-c.Vector(want.State)[0]) < 1e-5
				}) {
					t.Errorf("no %+v in %+v", want, d.Points)
				}
			}
		})
	}
}

func TestNormalForms(t *testing.T) {
	t.Parallel()
	const line = "x = [-2, 2]"
	for _, c := range []struct {
		equations, region, want string
		stable, unstable        int
	}{
		{"x' = p - x^2", line, "fold 0", 1, 1},
		{"x' = p*x - x^2", line, "transcritical 0", 2, 2},
		{"x' = p*x - x^3", line, "supercritical pitchfork 0", 3, 1},
		{"x' = p*x + x^3 - x^5", line, "fold -0.25, fold -0.25, subcritical pitchfork 0", 3, 3},
		{"x' = (x - sin(p))*(p - 0.2 - (x - sin(p))^2)", line, "supercritical pitchfork 0.2", 3, 1},
		{"x' = (x - 1 - p/3)*(-p - (x - 1 - p/3)^2)", "x = [-3, 3]", "supercritical pitchfork 0", 3, 1},
		{"x' = 0.04 - x^2 - p^2", line, "fold -0.2, fold 0.2", 0, 0},
		{"x' = p*x", line, "branch 0", 1, 1},
		{"x' = p - x + 2*clip(x, 0, 0.5)", line, "fold -0.5, fold 0", 2, 1},
		{"x' = 1 + p^2", line, "", 0, 0},
		{"x' = p*x + 2*tanh(y); y' = tanh(x)", square, "", 0, 0},
		{"x' = y; y' = p - x", square, "", 0, 1},
		{"x' = p*x - y; y' = x + p*y", square, "degenerate hopf 0", 1, 1},
		{"x' = p*x - y; y' = x + p*y; u' = (p - 1e-4)*u - 2*v; v' = 2*u + (p - 1e-4)*v", square + "; u = [-2, 2]; v = [-2, 2]", "degenerate hopf 0, degenerate hopf 0.0001", 1, 2},
		{"x' = p*x - x^3; y' = p*y - y^3", square, "branch 0", 2, 2},
		{"x' = (1e-6 - (p - 0.3)^2)*x - y - x^3; y' = x", square, "supercritical hopf 0.299, supercritical hopf 0.301", 2, 1},
	} {
		t.Run(c.equations, func(t *testing.T) {
			d := diagram(t, c.equations, c.region, -1, 1)
			stable := len(slices.DeleteFunc(slices.Clone(d.Branches), func(b phase.Branch) bool { return !b.Stable }))
			if describe(d) != c.want || c.stable+c.unstable > 0 && (stable != c.stable || len(d.Branches)-stable != c.unstable) {
				t.Errorf("%q, with %d of %d branches stable; %q", describe(d), stable, len(d.Branches), d.Warnings)
			}
		})
	}
}

func TestAPitchforkIsNoFoldFromTheSide(t *testing.T) {
	t.Parallel()
	d := must(phase.Bifurcations(t.Context(), cases.Named("ctrnn_nine_equilibria").System(), "ws", 2, 10))(t)
	if len(d.Points) != 6 || d.Points[1].Type != phase.Pitchfork {
		t.Fatal(describe(d))
	}
	// The difference of the two neurons loses its stability where (ws - wc) σ' = 1.
	p := d.Points[1]
	s := 1 / (1 + math.Exp(3.75-p.State[0]))
	near(t, "the gain", (p.Value-1)*s*(1-s), 1, 1e-5)
}

func TestSmoothBranchesThatTouchHaveNoBorder(t *testing.T) {
	for _, equation := range []string{"x' = (p - x^2)*(p - 2*x^2)", "x' = (p - x - x^2)*(p - x)"} {
		d := diagram(t, equation, "x = [-2, 2]", -1, 1)
		if strings.Contains(describe(d), "border") || len(d.Warnings) == 0 {
			t.Errorf("%s has %s, with the warnings %q", equation, describe(d), d.Warnings)
		}
	}
}

func TestTheFirstLyapunovCoefficient(t *testing.T) {
	t.Parallel()
	// For x' = -y + f and y' = x + g, it is twice Guckenheimer and Holmes's
	// a = (f_xxx + f_xyy + g_xxy + g_yyy + f_xy (f_xx + f_yy) - g_xy (g_xx + g_yy) - f_xx g_xx + f_yy g_yy) / 16.
	d := diagram(t, "x' = p*x - y + x^2 + 3*x*y - x^3; y' = x + p*y + 2*x^2 + y^2", "x = [-0.1, 0.1]; y = [-0.2, 0.2]", -0.01, 0.01)
	if describe(d) != "supercritical hopf 0" {
		t.Fatal(describe(d))
	}
	near(t, "the coefficient", d.Points[0].Lyapunov, 2*(-6+3*2-2*4)/16.0, 1e-5)
}

func TestCyclesShowBistability(t *testing.T) {
	t.Parallel()
	// r' = r (p + r² - r⁴) has a stable cycle with r² = (1 + sqrt(1 + 4p)) / 2 from p = -1/4 on.
	d := diagram(t, "q = x^2 + y^2; g = p + q - q^2; x' = g*x - y; y' = g*y + x", square, -1, 1)
	if describe(d) != "subcritical hopf 0" || len(d.Cycles) != 2 || d.Cycles[0].Stable || !d.Cycles[1].Stable || len(d.CyclePoints) != 1 {
		t.Fatal(describe(d), d.CyclePoints)
	}
	b := d.Cycles[1]
	near(t, "the fold of cycles", d.CyclePoints[0].Value, -0.25, 1e-7)
	near(t, "the end", b.Values[len(b.Values)-1], 1, 1e-7)
	for i, p := range b.Values {
		near(t, "the radius", b.Max[i][0], math.Sqrt((1+math.Sqrt(max(1+4*p, 0)))/2), 2e-3)
	}
	d = diagram(t, "g = p - x^2 - y^2; x' = g*x - y; y' = g*y + x", square, -1, 1)
	if len(d.Cycles) != 1 || d.Cycles[0].Values[0] != d.Points[0].Value {
		t.Errorf("the cycles do not grow from the Hopf point: %v", d.Cycles)
	}
}

func TestBadlyScaledStatesWithoutARegion(t *testing.T) {
	t.Parallel()
	sys := system(t, "v = 1e9*V; w = W/1e6; V' = (v - v^3/3 - w + I)/1e9; W' = 8e4*(v + 0.7 - 0.8*w)", "I = 0.5", "V = 1e-9; W = 1e6")
	requireKinds(t, fromInitial(t, sys), phase.LimitCycle)
	d := must(phase.Bifurcations(t.Context(), sys, "I", 0, 1))(t)
	if len(d.Points) != 1 || d.Points[0].Type != phase.Hopf {
		t.Fatalf("the points are %v", d.Points)
	}
	v := -math.Sqrt(1 - 0.064) // where the trace is 0
	near(t, "the Hopf point", d.Points[0].Value, (v+0.7)/0.8-v+v*v*v/3, 1e-6)
}

func TestARotationSpansOneTurnOfTheRegion(t *testing.T) {
	t.Parallel()
	d := diagram(t, "h' = 1 - cos(h) + (1 + cos(h))*p", "h = [-pi, pi]", 0.1, 0.3)
	if len(d.Cycles) != 1 {
		t.Fatal(len(d.Cycles))
	}
	b := d.Cycles[0]
	for i, p := range b.Values {
		near(t, "the period", b.Periods[i], math.Pi/math.Sqrt(p), 1e-5)
		near(t, "the ends", math.Abs(b.Min[i][0]+math.Pi)+math.Abs(b.Max[i][0]-math.Pi), 0, 1e-12)
		near(t, "the state", b.States[i][0], 0, math.Pi)
	}
}
