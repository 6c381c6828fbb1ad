package phase_test

import (
	"math"
	"slices"
	"testing"

	"github.com/dynsim/dynsim/internal/fixture/cases"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase"
)

const square = "x = [-3, 3]; y = [-3, 3]"

func portrait(t *testing.T, sys *model.System, x, y int) *phase.Portrait {
	t.Helper()
	flow := compile(t, sys)
	return must(flow.Portrait(t.Context(), flow.View(x, y)))(t)
}

// requireCurve checks that the lines lie on the zeros of f, and have about the given length.
func requireCurve(t *testing.T, what string, lines []phase.Line, f func(x, y float64) float64, least, most float64) {
	t.Helper()
	length, worst := 0.0, 0.0
	for _, line := range lines {
		for i, p := range line {
			worst = max(worst, math.Abs(f(p[0], p[1])))
			length += math.Hypot(p[0]-line[max(i-1, 0)][0], p[1]-line[max(i-1, 0)][1])
		}
	}
	if !(worst < 0.011) || length < least || length > most {
		t.Errorf("%s: off by %g, with a length of %g and not %g to %g", what, worst, length, least, most)
	}
}

func TestNullclines(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		rate        string
		curve       func(x, y float64) float64
		least, most float64
	}{
		{"sin(2*x)", func(x, _ float64) float64 { return math.Sin(2 * x) }, 17.9, 18.1},
		{"-(y - 0.3)^2", func(_, y float64) float64 { return y - 0.3 }, 5.9, 6.1},
		{"abs(x - 1)", func(x, _ float64) float64 { return x - 1 }, 5.9, 6.1},
		{"(x^2 + y^2 - 4)^2", func(x, y float64) float64 { return math.Hypot(x, y) - 2 }, 4 * math.Pi, 6 * math.Pi},
		{"1/x - 1", func(x, _ float64) float64 { return x - 1 }, 5.9, 6.1},
		{"-(x + 3)", func(x, _ float64) float64 { return x + 3 }, 5.9, 6.1},
		{"x^2 + 1e-4", func(_, _ float64) float64 { return 1 }, 0, 0},
	} {
		p := portrait(t, system(t, "x' = "+c.rate+"; y' = 1", "", "", square), 0, 1)
		requireCurve(t, c.rate, p.Nullclines[0], c.curve, c.least, c.most)
	}
}

func TestManifoldsAndStreamlines(t *testing.T) {
	t.Parallel()
	// The unstable manifold is y = x²/3, and x (y - x²/3) is conserved. The axes are swapped.
	p := portrait(t, system(t, "x' = x; y' = -y + x^2", "", "", square), 1, 0)
	requireCurve(t, "unstable", p.Unstable, func(y, x float64) float64 { return y - x*x/3 }, 8, 100)
	requireCurve(t, "stable", p.Stable, func(_, x float64) float64 { return x }, 6, 100)
	if len(p.Streamlines) < 15 || len(p.Equilibria) != 1 || p.Cycles != nil {
		t.Fatalf("%d streamlines, %d equilibria, %d cycles", len(p.Streamlines), len(p.Equilibria), len(p.Cycles))
	}
	for _, line := range p.Streamlines {
		invariant := func(p [2]float64) float64 { return p[1] * (p[0] - p[1]*p[1]/3) }
		first, last := line[0], line[len(line)-1]
		if near(t, "the invariant", invariant(last), invariant(first), 0.005); math.Abs(last[1]) < math.Abs(first[1]) {
			t.Errorf("a streamline runs backward, from %v to %v", first, last)
		}
	}
}

func TestStableAndUnstableCycles(t *testing.T) {
	t.Parallel()
	p := portrait(t, system(t, rings, "", "", square), 0, 1)
	if len(p.Cycles) != 2 || !p.Cycles[0].Stable || p.Cycles[1].Stable {
		t.Fatalf("%d cycles", len(p.Cycles))
	}
	for i, radius := range []float64{2, 1} {
		requireCurve(t, "a cycle", p.Cycles[i].Lines, func(x, y float64) float64 { return math.Hypot(x, y) - radius }, 6.27*radius, 6.29*radius)
	}
	if p := portrait(t, cases.Named("centre").System(), 0, 1); p.Cycles != nil {
		t.Errorf("a centre has %d limit cycles", len(p.Cycles))
	}
}

func TestASliceHoldsTheOtherStates(t *testing.T) {
	t.Parallel()
	sys := system(t, "v' = [v[1] - v[0], 1, v[0] - v[2]]", "", "v = [0, 1.5, 0]", "v = [-3, 3]")
	p := portrait(t, sys, 2, 0)
	if len(p.Equilibria) != 1 || p.Names != [2]string{"v[2]", "v[0]"} {
		t.Fatalf("%d equilibria of %v", len(p.Equilibria), p.Names)
	}
	near(t, "the equilibrium", p.Place(p.Equilibria[0].State)[0], 1.5, 1e-12)
	requireCurve(t, "the nullcline", p.Nullclines[1], func(_, y float64) float64 { return y - 1.5 }, 5.9, 6.1)
}

func TestAPortraitFollowsItsParameters(t *testing.T) {
	t.Parallel()
	flow := compile(t, must(cases.Named("hopfield_1984_two_neuron").System().Free("gain"))(t))
	for gain, want := range map[float64]int{0.5: 1, 1.4: 3} {
		p := must(flow.With(gain).Portrait(t.Context(), flow.View(0, 1)))(t)
		if len(p.Equilibria) != want || len(p.Stable) != want-1 || !slices.ContainsFunc(p.Energy, func(c phase.Contour) bool { return c.Lines != nil }) {
			t.Errorf("at a gain of %g: %d equilibria, %d stable branches, %d contours", gain, len(p.Equilibria), len(p.Stable), len(p.Energy))
		}
	}
}

func TestALargeSketchIsRoughButRight(t *testing.T) {
	t.Parallel()
	flow := compile(t, must(model.Spec{Equations: model.Defs("dv/dt: 0.5 - v"), Initial: model.Defs("v: zeros(20)")}.Build())(t))
	p := must(flow.Sketch(t.Context(), flow.View(0, 1)))(t)
	if len(p.Streamlines) != 100 || len(p.Nullclines[0]) != 1 || math.Abs(p.Nullclines[0][0][3][0]-0.5) > 1e-6 {
		t.Fatalf("%d dashes, and the nullclines %v", len(p.Streamlines), p.Nullclines[0])
	}
	for _, dash := range p.Streamlines {
		if middle := (dash[0][0] + dash[1][0]) / 2; (dash[1][0] > dash[0][0]) != (middle < 0.5) {
			t.Errorf("the dash %v points away from v = 0.5", dash)
		}
	}
}
