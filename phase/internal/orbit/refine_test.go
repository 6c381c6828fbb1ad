package orbit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/modelfile"
	"github.com/dynsim/dynsim/ode"
)

// build returns the system of a model file's text, with some parameters free.
func build(text string, free ...string) *model.System {
	return must(must(must(modelfile.Parse("test.yaml", []byte(text))).Spec.Build()).Free(free...))
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*max(math.Abs(want), 1e-3)) {
		t.Errorf("%s is %.12g, want %.12g", what, got, want)
	}
}

// circle has the unit circle for a cycle, with the period 2π and the multiplier exp(-4πk).
func circle(k float64) string {
	return fmt.Sprintf("equations: {g: %g*(1 - x^2 - y^2), dx/dt: g*x - y, dy/dt: g*y + x}", k)
}

func TestRefineAgreesWithKnownCycles(t *testing.T) {
	for _, c := range []struct {
		name, text      string
		state           []float64
		period, leading float64
	}{
		{"stable", circle(0.1), []float64{1.1, 0}, 2 * math.Pi, math.Exp(-0.4 * math.Pi)},
		{"unstable", circle(-0.05), []float64{1.01, 0}, 2 * math.Pi, math.Exp(0.2 * math.Pi)},
		{"van der Pol", "equations: {dx/dt: y, dy/dt: (1 - x^2)*y - x}", []float64{2, 0}, 6.663286859, 8.59695064e-4},
		{"relaxation", "equations: {dx/dt: y, dy/dt: 100*(1 - x^2)*y - x}", []float64{2, 0}, 162.8370711, 0},
		{"reset", "equations: {dv/dt: 2 - v, dw/dt: -w}\nevents: [{when: v > 1, set: {v: 0, w: w/2 + 1}}]", []float64{0.3, 1}, math.Ln2, 0.25},
		{"rotation", "equations: {da/dt: 2 - sin(a), dw/dt: cos(a) - w}", []float64{0, 0.3}, 2 * math.Pi / math.Sqrt(3), math.Exp(-2 * math.Pi / math.Sqrt(3))},
		// This Glass network's cycle has six parts, and each takes the logarithm of the golden ratio.
		{"jumps", "equations: {dx/dt: -x - sign(z), dy/dt: -y - sign(x), dz/dt: -z - sign(y)}", []float64{0.3, -0.6, 0.1}, 6 * math.Log(math.Phi), math.Pow(math.Phi, -6)},
		{"centre", "equations: {dx/dt: y, dy/dt: -4*x}", []float64{1, 0}, math.Pi, 1},
		{"large", "equations: {g: 0.1*(1 - x^2 - y^2), dx/dt: g*x - y, dy/dt: g*y + x, dz/dt: x - (1 + arange(60)/10)*z}\ninitial: {z: zeros(60)}",
			append([]float64{1.05}, make([]float64, 61)...), 2 * math.Pi, math.Exp(-0.4 * math.Pi)},
	} {
		t.Run(c.name, func(t *testing.T) {
			found, err := refined(t.Context(), build(c.text), 1.05*c.period, c.state...)
			if err != nil {
				t.Fatal(err)
			}
			near(t, "the period", found.Period, c.period, 1e-8)
			near(t, "the multiplier", found.Leading(), c.leading, 1e-5)
			near(t, "the path's duration", found.Path.Duration(), c.period, 1e-8)
		})
	}
}

func TestRefineFindsTheLeastPeriod(t *testing.T) {
	found := must(refined(t.Context(), build(circle(0.01)), 4*math.Pi, 1, 0))
	near(t, "the period", found.Period, 2*math.Pi, 1e-9)
	near(t, "the multiplier", found.Leading(), math.Exp(-0.04*math.Pi), 1e-7)
}

// A change of 1e-9 in the energy of this cycle changes its period by 1e-3.
func TestThePeriodBesideASaddle(t *testing.T) {
	sys := build("equations: {dx/dt: y, dy/dt: x - x^3 - y*(y^2/2 - x^2/2 + x^4/4 + 1e-6)}")
	found := must(refined(t.Context(), sys, 16, 1, math.Sqrt(0.5-2.4e-6)))
	near(t, "the period", found.Period, math.Log(16e6), 1e-5)
}

// refined returns the cycle near a state, with the scale that the run from there shows.
func refined(ctx context.Context, sys *model.System, period float64, state ...float64) (*Cycle, error) {
	scale := slices.Repeat([]float64{1}, len(state))
	if run, err := ode.Collect(ctx, sys.During(0, period), &ode.Options{From: ode.Start{State: state}}); err == nil {
		for j := range scale {
			scale[j] = max(slices.Max(run.Column(j))-slices.Min(run.Column(j)), 1e-3)
		}
	}
	found, _, err := New(sys).Refine(ctx, Guess{State: state, Period: period, Scale: scale})
	return found, err
}

func TestRefineRefusesWhatIsNoCycle(t *testing.T) {
	for name, text := range map[string]string{
		"focus":      "equations: {dx/dt: -0.001*x - y, dy/dt: x}",
		"weak focus": "equations: {dx/dt: -0.01*x^3 - y, dy/dt: x}",
		"rest":       "equations: {dx/dt: 1 - x, dy/dt: -y}",
		"blow-up":    "equations: {dx/dt: x^2, dy/dt: -y}",
	} {
		if c, err := refined(t.Context(), build(text), 6.3, 1, 0); !errors.Is(err, ErrNoCycle) {
			t.Errorf("%s gives %v and %v", name, c, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := refined(ctx, build(circle(1)), 6.3, 1, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gives %v", err)
	}
}
