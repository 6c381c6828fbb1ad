package network

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/model"
)

func build(t testing.TB, parameters, equations, initial string) *model.System {
	t.Helper()
	sys, err := model.Spec{Parameters: model.Defs(parameters), Equations: model.Defs(equations), Initial: model.Defs(initial)}.Build()
	if err != nil {
		t.Fatal(err)
	}
	return sys
}

func recognise(t testing.TB, sys *model.System) *Network {
	t.Helper()
	net, err := Recognise(sys)
	if err != nil {
		t.Fatal(err)
	}
	return net
}

func TestNetworksGiveTheRatesOfTheirEquations(t *testing.T) {
	const parameters = "W: normal(4, 4)/3; X: sign(normal(2, 4)); I: normal(4); g: 1 + uniform(4); tau: 0.3 + uniform(4)"
	for _, c := range []struct {
		equations, initial string
		form               Form
		units              int
	}{
		{"v': (-v + W @ tanh(g*v + 1) + I)/tau", "v: I", Voltage, 4},
		{"v': -v + sum(W*relu(v)[None, :], axis=1)", "v: I", Voltage, 4},
		{"v': -v + (X @ tanh(v)) @ X/4 - 0.5*tanh(v) - mean(tanh(v))", "v: I", Voltage, 4},
		{"P: sin(outer(arange(9), arange(70))); v': -v + (P @ tanh(v)) @ P/70 - tanh(v)", "v: zeros(70)", Voltage, 70},
		{"v': -v + W @ ((abs(v + 1) - abs(v - 1))/2)", "v: I", Voltage, 4},
		{"v': -v + W @ (0.1*v + 0.9*relu(v))", "v: I", Voltage, 4},
		{"v': -v + roll(v*sigmoid(v), 1) + tanh(v)[0]", "v: I", General, 5},
		{"y': (-y + sigmoid(W @ y + I))/tau", "y: I", Rate, 4},
		{"u: W @ y + I; y': -y + (u + abs(u))/2", "y: I", Rate, 4},
		{"v': -v + W @ y; y': tanh(v) - y", "v: I; y: I", General, 4},
		{"a': -a + W @ tanh(a) - X.T @ relu(b); b': -b + X @ tanh(a)", "a: I; b: zeros(2)", Voltage, 6},
		{"f(u): 1/(1 + exp(-u)); a': -a + 3*f(b) + 2*f(a); b': (f(a) - b)/10 - f(b)", "", Voltage, 2},
		{"f(u): relu(u) - relu(u - 1); a': -a + 3*f(b) + 2*f(a); b': -b + f(a) - f(b)", "", Voltage, 2},
		{"f(u): u^2/(4 + u^2); a': -a + f(3*a - 2*b + 1); b': -b + f(a - b)", "", Rate, 2},
		{"a': -a + 2*tanh(c); b': -b + tanh(a); c': -c + tanh(b)", "", Voltage, 3},
		{"v': v - v^3/3 - w; w': (v + 0.7 - 0.8*w)/12.5", "", General, 1},
		{"a': -a; b': a - b", "", General, 1},
	} {
		sys := build(t, parameters, c.equations, c.initial)
		net := recognise(t, sys)
		if net.Form != c.form || len(net.Phi) != c.units {
			t.Errorf("%s: form %d with %d units", c.equations, net.Form, len(net.Phi))
		}
		rng, x := rand.New(rand.NewPCG(1, 1)), make([]float64, sys.Size())
		for range 5 {
			for i := range x {
				x[i] = rng.NormFloat64()
			}
			linear, driven := net.A.MulVec(interval.At(x)), net.B.MulVec(net.Outputs(net.C.MulVec(interval.At(x))))
			for i, want := range sys.Eval(0, x, expr.Flatten(sys.Rates()...))[0].Data {
				if got := interval.Add(interval.Add(linear[i], driven[i]), net.Constant[i]); interval.Sub(got, interval.Point(want)).Mag() > 1e-12 {
					t.Fatalf("%s: rate %d is %v, want %v", c.equations, i, got, want)
				}
			}
		}
	}
}

func TestOtherEquationsAreRefused(t *testing.T) {
	for equations, want := range map[string]string{
		"x': x*y; y': -y":                 "more than one sum",
		"x': tanh(x + tanh(y)); y': -y":   "other nonlinear",
		"x': sin(t) - x":                  "depend on t",
		"x': amax([x, y]); y': -y":        "max of an array",
		"x': x/(0.1*3 - 0.3 - 2^-54) - x": "not finite",
	} {
		if _, err := Recognise(build(t, "", equations, "")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", equations, err)
		}
	}
}

func TestCoefficientsAreExactOrEnclosed(t *testing.T) {
	net := recognise(t, build(t, "a: 0.1", "x': -x + a*tanh(y); y': -y + a*3*tanh(x)", ""))
	if w := net.B.At(1, 0); !net.B.At(0, 1).Is(0.1) || !net.B.At(0, 0).Is(0) || w.Lo > 0.3 || w.Hi < 0.30000000000000004 {
		t.Errorf("the weights are %v and %v", net.B.At(0, 1), w)
	}
	if net.Phi[0] != net.Phi[1] {
		t.Error("one formula gave two activations")
	}
}

func TestSlopes(t *testing.T) {
	inf := math.Inf(1)
	for formula, want := range map[string][2]float64{
		"tanh(3*u + 1)":                     {0, 3},
		"1/(1 + exp(-u))":                   {0, 0.25},
		"relu(u)":                           {0, 1},
		"max(u, u/4)":                       {0.25, 1},
		"if(u > 0, u, u/4)":                 {0.25, 1},
		"if(u > 0, u, exp(u) - 1)":          {0, 1},
		"(u - 0.3)*step(u - 0.3)":           {0, 1},
		"if(u < 0, 0, if(u < 1, u, 1))":     {0, 1},
		"clip(2*u + 0.5, 0, 1)":             {0, 2},
		"abs(u + 1) - abs(u - 1)":           {0, 2},
		"log(1 + exp(2*u))":                 {0, 2},
		"sin(u)":                            {-1, 1},
		"u/(1 + abs(u))":                    {0, 1},
		"u/sqrt(1 + u^2)":                   {0, 1},
		"relu(u)^2/(1 + relu(u)^2)":         {0, 3 * math.Sqrt(3) / 8},
		"if(u > 0, u^2/(1 + u^2), 0)":       {0, 3 * math.Sqrt(3) / 8},
		"exp(-u^2)":                         {-math.Sqrt(2 / math.E), math.Sqrt(2 / math.E)},
		"u*sigmoid(u)":                      {-0.0998, 1.0998},
		"u*(1 + erf(u/sqrt(2)))":            {-0.2578, 2.2578},
		"abs(u)^2.01/(1 + abs(u))":          {-inf, inf},
		"step(u)":                           {-inf, inf},
		"if(u > 0, u + 1e-30, u)":           {-inf, inf},
		"if(u > 0, 1, 0)*if(2*u > 0, 1, 0)": {-inf, inf},
	} {
		phi := recognise(t, build(t, "", "f(u): "+formula+"; v': -v + [[1, 2], [3, 4]] @ f(v)", "v: zeros(2)")).Phi[0]
		got := phi.Slopes(interval.Entire())
		if got.Lo > want[0] || got.Hi < want[1] || got.Lo < want[0]-0.01 || got.Hi > want[1]+0.01 {
			t.Errorf("%s has slopes %v, want %v", formula, got, want)
		}
	}
}

func TestSectorsShowWhichActivationsAreMonotone(t *testing.T) {
	for formula, monotone := range map[string]bool{
		"u/(1 + abs(u))": true, "exp(u)/(1 + exp(u))": true, "(exp(u) - exp(-u))/(exp(u) + exp(-u))": true, "-u/(2 + abs(u))": true,
		"u/(1 + u^2)": false, "u*sigmoid(u)": false, "u/(1 + abs(u)) - u/1e9": false,
	} {
		sector := recognise(t, build(t, "", "f(u): "+formula+"; v': -v + [[1, 2], [3, 4]] @ f(v)", "v: zeros(2)")).Phi[0].Sector()
		if !sector.Bounded() || monotone != (sector.Lo == 0 || sector.Hi == 0) {
			t.Errorf("%s has the sector %v", formula, sector)
		}
	}
}

func TestSecantsAndRangesHoldSamplesClosely(t *testing.T) {
	for _, formula := range []string{"tanh(u)", "u*sigmoid(u)", "relu(u)^2/(1 + relu(u)^2)", "max(u, u/4)", "exp(-u^2)"} {
		phi := recognise(t, build(t, "", "f(u): "+formula+"; v': f(v)", "")).Phi[0]
		for _, a := range []float64{-1.3, 0, 2.5} {
			u := interval.New(a-2, a+3)
			centre := phi.Value(interval.Point(a)).Mid()
			values, secants := interval.Point(centre), interval.Empty()
			for v := u.Lo + 1e-4; v < u.Hi; v += 1.0 / 512 {
				y := phi.Value(interval.Point(v)).Mid()
				values, secants = interval.Hull(values, interval.Point(y)), interval.Hull(secants, interval.Point((y-centre)/(v-a)))
			}
			for _, pair := range [][2]interval.Interval{{phi.Over(u), values}, {phi.Secants(interval.Point(a), u), secants}} {
				if got, seen := pair[0], pair[1]; got.Lo > seen.Lo+1e-9 || got.Hi < seen.Hi-1e-9 || got.Width() > seen.Width()+0.2 {
					t.Errorf("%s about %g: %v, and samples give %v", formula, a, got, seen)
				}
			}
		}
	}
}

func TestSecantsAreNoWiderThanSlopes(t *testing.T) {
	phi, about := recognise(t, build(t, "", "v': tanh(30*v)", "")).Phi[0], interval.New(0.01, 0.01+1e-5)
	u := interval.New(about.Lo-1e-7, about.Hi+1e-7)
	if _, slopes := phi.Enclose(u); phi.Secants(about, u).Width() > 1.01*slopes.Width() {
		t.Errorf("the secants are %v, and the slopes %v", phi.Secants(about, u), slopes)
	}
}

func TestTailsHoldSamples(t *testing.T) {
	for formula, bounded := range map[string]bool{
		"u/(1 + abs(u))": true, "(2*u - 7)/sqrt(3 + u^2)": true, "(exp(u) - exp(-u))/(exp(u) + exp(-u))": true,
		"u^4*exp(-abs(u)/3)": true, "exp(2*u - 1)/(1 + exp(2*u - 1))": true, "abs(u + 1) - abs(u - 1)": true,
		"u^3*sigmoid(u)*(1 - sigmoid(u))": true, "max(u, 0)/(5 + abs(u))": true, "(u - 20)^3*exp(-(u - 20)^2)": true,
		"u^3/(1 + u^2)": false, "exp(1.01*u)/(1 + exp(u))": false, "u*sin(u)": false, "u/(u - 40)^2": false,
	} {
		phi := recognise(t, build(t, "", "f(u): "+formula+"; v': -v + [[1, 2], [3, 4]] @ f(v)", "v: zeros(2)")).Phi[0]
		if got := phi.Over(interval.Entire()); got.Bounded() != bounded {
			t.Errorf("%s has the range %v", formula, got)
		}
		for _, start := range []float64{-30, -2, -0.1, 0.1, 2, 30} {
			value, slope := phi.Enclose(interval.Scale(start, interval.New(1, math.Inf(1))))
			for u := start; math.Abs(u) < 300; u *= 1.07 {
				if y, dy := phi.Enclose(interval.Point(u)); !(interval.Box{y, dy}).Meets(interval.Box{value, slope}) {
					t.Fatalf("%s at %g: %v and %v, outside %v and %v", formula, u, y, dy, value, slope)
				}
			}
		}
	}
}

func TestLoopHoldsAnEquilibrium(t *testing.T) {
	// v = 1, y = tanh(1) is one by construction, and A is not diagonal.
	net := recognise(t, build(t, "", "v': -v/3 + 2*y + 1/3 - 2*tanh(1); y': (tanh(v) - y)/7", ""))
	loop := net.loop()
	y := net.Outputs(interval.At([]float64{1}))
	u, second := interval.Add(loop.gain.MulVec(y)[0], loop.bias[0]), interval.Add(loop.toState.MulVec(y)[1], loop.offset[1])
	if !u.Contains(1) || u.Width() > 1e-12 || math.Abs(second.Mid()-math.Tanh(1)) > 1e-13 {
		t.Errorf("u is %v and y is %v", u, second)
	}
}

func BenchmarkRecognise(b *testing.B) {
	for name, drive := range map[string]string{"dense": "W @ tanh(g*v)", "patterns": "(X @ tanh(v)) @ X/n"} {
		sys := build(b, "n: 1000; W: normal(n, n)/sqrt(n); X: sign(normal(50, n)); g: uniform(n)", fmt.Sprintf("v': -v + %s", drive), "v: g")
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				recognise(b, sys)
			}
		})
	}
}
