package lyapunov

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/fixture/cases"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

func measured(t *testing.T, sys *model.System, settings *ExponentSettings) *Spectrum {
	t.Helper()
	s, err := Exponents(t.Context(), sys, settings)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func flow(t *testing.T, equations, initial string) *model.System {
	return built(t, model.Spec{Equations: model.Defs(equations), Initial: model.Defs(initial)})
}

func TestReferenceExponents(t *testing.T) {
	for _, c := range cases.All() {
		if want := c.Expect.LyapunovExponents; want != nil {
			got := measured(t, c.System(), &ExponentSettings{Time: c.Expect.LyapunovTime})
			if !slices.EqualFunc(got.Exponents, want, c.Tolerance["lyapunov_exponents"].Near) {
				t.Errorf("%s: got %v, want %v", c.Name, got.Exponents, want)
			}
		}
	}
}

func TestErrorBarsCoverKnownExponents(t *testing.T) {
	lorenz := model.FromFunc(func(d []float64, _ float64, x []float64) {
		d[0], d[1], d[2] = 10*(x[1]-x[0]), x[0]*(28-x[2])-x[1], x[0]*x[1]-8./3*x[2]
	}, []float64{1, 1, 1})
	for name, c := range map[string]struct {
		sys       *model.System
		settings  ExponentSettings
		want      []float64
		dimension float64
	}{
		"Lorenz":        {sys: cases.Named("lorenz").System(), want: []float64{0.9056, 0, -14.5723}, dimension: 2.062},
		"a Go function": {lorenz, ExponentSettings{Count: 1, Time: 600}, []float64{0.9056}, math.NaN()},
		"a cycle":       {sys: flow(t, "x': x - y - x*(x^2 + y^2); y': x + y - y*(x^2 + y^2)", "x: 0.1"), want: []float64{0, -2}, dimension: 1},
		"close rates":   {sys: flow(t, "x': -x + y; y': -1.001*y", "y: 1"), want: []float64{-1, -1.001}},
		"forced":        {sys: flow(t, "x': (cos(t) - 0.5)*x + 1", ""), want: []float64{-0.5}},
		"a pendulum":    {sys: flow(t, "x': y; y': -sin(x)", "x: 2"), want: []float64{0, 0}, dimension: 2},
	} {
		s := measured(t, c.sys, &c.settings)
		for k, want := range c.want {
			if math.Abs(s.Exponents[k]-want) > 3*s.Errors[k] || s.Errors[k] > 0.05 {
				t.Errorf("%s: exponent %d is %v ± %v, want %v", name, k, s.Exponents[k], s.Errors[k], want)
			}
		}
		if math.Abs(s.Dimension-c.dimension) > 0.002 || math.IsNaN(s.Dimension) != math.IsNaN(c.dimension) || len(s.Warnings) > 0 {
			t.Errorf("%s: the dimension is %v, with warnings %q", name, s.Dimension, s.Warnings)
		}
	}
}

func TestExponentsSumToTheDivergence(t *testing.T) {
	sys := parsed(t, "parameters: {W: \"(1 - eye(12))*normal(12, 12)\"}\nequations: {v': -v + W @ tanh(v)}\ninitial: {v: normal(12)}")
	if sum := floats.Sum(measured(t, sys, &ExponentSettings{Time: 50}).Exponents); math.Abs(sum+12) > 1e-4 {
		t.Errorf("the sum is %v, want -12", sum)
	}
}

func TestDoubtsAboutExponentsAreTold(t *testing.T) {
	for words, sys := range map[string]*model.System{
		"unstable equilibrium": flow(t, "x': x - x^3", ""),
		"stiff":                flow(t, "x': y; y': 1000*(1 - x^2)*y - x", "x: 2"),
	} {
		if got := measured(t, sys, nil).Warnings; !strings.Contains(strings.Join(got, " "), words) {
			t.Errorf("got %q, want %q", got, words)
		}
	}
}

func TestExponentsRefuseWhatTheyCannotMeasure(t *testing.T) {
	const decay = "equations: {x': -x}\n"
	for _, c := range []struct {
		text     string
		settings ExponentSettings
		words    string
	}{
		{text: decay + "noise: {x: 1}", words: "noise"},
		{text: "equations: {x': \"-delay(x, 1 + x^2)\"}", words: "delay varies"},
		{text: "equations: {x': \"-sign(delay(x, 1))\"}", words: "delays and rates that switch"},
		{text: "equations: {x': -sign(x)}\ninitial: {x: 1}", words: "slides along a jump of the rates from t = 1"},
		{decay, ExponentSettings{Count: 2}, "from 1 to"},
		{decay, ExponentSettings{Time: 1, Transient: 2}, "leaves nothing"},
	} {
		if _, err := Exponents(t.Context(), parsed(t, c.text), &c.settings); err == nil || !strings.Contains(err.Error(), c.words) {
			t.Errorf("got %v, want %q", err, c.words)
		}
	}
}

func TestExponentsPassThroughEvents(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want []float64
	}{
		// The flow is linear between the switches, and the sum of the exponents is its divergence.
		"a relay": {"equations: {x': -x - sign(y), y': -y + sign(z), z': -z + sign(x)}\ninitial: {x: 0.3, y: 0.5, z: -0.2}", []float64{0, -1, -2}},
		// From spike times by SciPy, and the exact factor of a reset.
		"a driven neuron":      {"equations: {v': 1.3 - v + 0.8*sin(2*pi*t/1.4)}\nevents: [{when: v > 1, set: {v: 0}}]\ntime: 5", []float64{-0.537654}},
		"a reset that halves":  {"equations: {v': 1, w': 0}\nevents: [{when: v > 1, set: {v: 0, w: w/2 + 1}}]", []float64{0, -math.Ln2}},
		"a reset that forgets": {"equations: {v': 2 - v - w, w': v - w}\nevents: [{when: v > 1, set: {v: 0, w: 0}}]", []float64{0, math.Inf(-1)}},
		"a doubling map":       {"equations: {c': 1, x': 0}\ninitial: {x: 0.3}\nevents: [{when: c > 1, set: {c: 0, x: 4*x*(1 - x)}}]", []float64{math.Ln2, 0}},
		"locked phases":        {"equations: {a': 1.5 + sin(b - a)/2, b': 0.9 + sin(a - b)/2}\nevents: [{when: a > 9, stop: true}]", []float64{0, -0.8}},
	} {
		sys := parsed(t, c.text)
		s := measured(t, sys, nil)
		if !floats.EqualApprox(s.Exponents, c.want, 0.005) || len(s.Warnings) > 0 {
			t.Errorf("%s: got %v %q, want %v", name, s.Exponents, s.Warnings, c.want)
		}
		extended, exponent, err := WithLargestExponent(withoutStops(sys).During(0, 1000), 50)
		if err != nil {
			t.Fatal(err)
		}
		run, err := ode.Solve(t.Context(), extended, nil)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := extended.Eval(run.T, run.Final, exponent)[0].Data[0]; !(math.Abs(got-c.want[0]) < 0.005) {
			t.Errorf("%s: the run itself measures %v, want %v", name, got, c.want[0])
		}
	}
}

func TestALargeNetworkRunsForItsOwnTime(t *testing.T) {
	sys := parsed(t, "parameters: {W: \"normal(400, 400)/10\"}\nequations: {v': -v + W @ tanh(v)}\ninitial: {v: normal(400)}\ntime: 200")
	if s := measured(t, sys, nil); s.Time < 200 || s.Exponents[0] < 0.02 {
		t.Errorf("got %v after a time of %v", s.Exponents, s.Time)
	}
}

func TestExponentsWithDelays(t *testing.T) {
	// The roots of s = -exp(-s) are the branches of Lambert's W at -1.
	const first, second = -0.3181315052, -2.0622777296
	for text, want := range map[string][]float64{
		"equations: {x': \"-delay(x, 1)\"}\ninitial: {x: 1}": {first, first, second},
		"equations: {x': \"-delay(x, 0)\"}\ninitial: {x: 1}": {-1},
		"parameters: {W: [[-1, 0], [3, -1/2]], D: [[1, 5], [0.3, 2]]}\ninitial: {v: [0.1, 0]}\n" +
			"equations: {v': \"sum(W*delay(tanh(v)[None, :], D), axis=1)\"}": {first / 2, first / 2, first, first},
	} {
		if s := measured(t, parsed(t, text), nil); !floats.EqualApprox(s.Exponents, want, 0.01) {
			t.Errorf("%s: got %v, want %v", text, s.Exponents, want)
		}
	}
}
