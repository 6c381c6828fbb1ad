package equilibrium

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/fixture/cases"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/additive"
	"github.com/dynsim/dynsim/models/hopfield"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func system(equations, region string) *model.System {
	return must(model.Spec{Equations: model.Defs(equations), Region: model.Defs(region)}.Build())
}

func tanhNetwork(w [][]float64) *model.System {
	return must(model.Spec{
		Parameters: []model.Def{model.Define("W", w)}, Equations: model.Defs("v': -v + W @ tanh(v)"),
		Initial: []model.Def{model.Define("v", make([]float64, len(w)))},
	}.Build())
}

func weights(rng *rand.Rand, n int, self, spread float64) [][]float64 {
	w := make([][]float64, n)
	for i := range w {
		for range n {
			w[i] = append(w[i], spread*rng.NormFloat64())
		}
		w[i][i] += self
	}
	return w
}

func TestReferenceCases(t *testing.T) {
	for _, c := range cases.All() {
		if c.Expect.Equilibria == nil {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			got, near := must(Find(t.Context(), c.System(), nil)), c.Tolerance["equilibria"].Near
			if len(got.Points) != len(c.Expect.Equilibria) || !got.Complete && c.Name != "cubic_non_hyperbolic" {
				t.Fatalf("%d equilibria, want %d; %s", len(got.Points), len(c.Expect.Equilibria), got.Reason)
			}
			for _, want := range c.Expect.Equilibria {
				i := slices.IndexFunc(got.Points, func(p Point) bool { return slices.EqualFunc(p.State, c.Vector(want.State), near) })
				if i < 0 || string(got.Points[i].Stability) != want.Type {
					t.Fatalf("no %s point at %v in %v", want.Type, want.State, got.Points)
				}
				for _, w := range want.Eigenvalues {
					if !slices.ContainsFunc(got.Points[i].Eigenvalues, func(v complex128) bool { return near(real(v), w[0]) && near(imag(v), w[1]) }) {
						t.Errorf("%v lacks the eigenvalue %v", got.Points[i], w)
					}
				}
			}
		})
	}
}

func describe(r *Result) string {
	var parts []string
	for _, p := range r.Points {
		if p.Isolated {
			parts = append(parts, fmt.Sprintf("%.7g %s %s", p.State, p.Stability, p.Kind))
		} else {
			parts = append(parts, fmt.Sprintf("set of dimension %d", p.Dimension))
		}
	}
	if r.Complete {
		parts = append(parts, "complete")
	}
	return strings.Join(parts, "; ")
}

const line, plane = "x: [-2, 2]", "x: [-2, 2]; y: [-2, 2]"

func TestAwkwardSystems(t *testing.T) {
	const zero = " non-hyperbolic zero eigenvalue"
	for name, c := range map[string][3]string{
		"close roots":     {"x': -x + tanh(1.0001*x)", line, "[-0.01731895] stable node; [0] unstable node; [0.01731895] stable node; complete"},
		"triple root":     {"x': -x + tanh(x)", line, "[0]" + zero},
		"shifted triple":  {"x': 0.3 - x + tanh(x - 0.3); y': x - y", plane, "[0.3 0.3]" + zero},
		"expanded triple": {"x': x^3 - 3*x^2 + 3*x - 1", line, "[1]" + zero},
		"ninth order":     {"x': -x^9", line, "[0]" + zero},
		"fold":            {"x': y - x^2; y': -y", plane, "[0 0]" + zero},
		"pitchfork":       {"x': -x + tanh(y); y': -y + tanh(x)", plane, "[0 0]" + zero},
		"past the fold":   {"x': 1e-12 + x^2", line, "complete"},
		"nilpotent":       {"x': y; y': -x^3", plane, "[0 0]" + zero},
		"all cubic":       {"x': -x^3; y': -y^3", plane, "[0 0]" + zero},
		"false centre":    {"x': -y - x*(x^2 + y^2); y': x - y*(x^2 + y^2)", plane, "[0 0] non-hyperbolic imaginary pair; complete"},
		"weak focus":      {"x': -y - 1e-10*x; y': x", plane, "[0 0] stable focus; complete"},
		"degenerate node": {"x': -2*x + tanh(y); y': -2*y", plane, "[0 0] stable degenerate node; complete"},
		"in decimals":     {"x': -0.1*x + y; y': -0.01*x - 0.3*y", plane, "[0 0] stable degenerate node; complete"},
		"star":            {"x': x; y': y", plane, "[0 0] unstable star; complete"},
		"poles":           {"x': -tan(x)", "x: [-1, 7]", "[0] stable node; [3.141593] stable node; [6.283185] stable node; complete"},
		"quotient":        {"x': 1/(x - 0.3) - 1", line, "[1.3] stable node; complete"},
		"jump":            {"x': 0.5 - x - 2*(x > 0.1)", line, "[0.1] stable non-smooth; complete"},
		"on a jump":       {"x': -sign(x)", line, "[0] stable non-smooth; complete"},
		"against a jump":  {"x': -x + step(x)", line, "[0] undecided non-smooth; [1] stable node"},
		"domain":          {"x': log(x) + 0*x", line, "[1] unstable node; complete"},
		"steep":           {"x': -x - 2 + 1/(1 + exp(-400*x))", "x: [-3, 3]", "[-2] stable node; complete"},
		"on the edge":     {"x': x*(1 - x); y': -y", "x: [0, 1]; y: [0, 1]", "[0 0] saddle saddle; [1 0] stable star; complete"},
		"badly scaled":    {"x': 1e-9 - x; y': 1e7 - y*1e-3 + x", "x: [0, 1e-8]; y: [0, 1e11]", "[1e-09 1e+10] stable node; complete"},
		"tiny in a large": {"x': x*(1e-12 - x)", line, "[0] unstable node; [1e-12] stable node; complete"},
		"stiff":           {"x': -1e8*(x - y); y': -1e-8*y", plane, "[0 0] stable node; complete"},
		"kink":            {"x': -x + relu(y)/2; y': -y + relu(x)/2", plane, "[0 0] stable non-smooth; complete"},
		"one-sided":       {"x': -abs(x)", line, "[0] undecided non-smooth"},
		"lost in a tail":  {"x': 1 - tanh(x)", "x: [0, 50]", ""},
		"underflow":       {"x': -x*exp(-x^2)", "x: [-50, 50]", "[0] stable node"},
		"line":            {"x': 1 - x - y; y': 1 - x - y", plane, "set of dimension 1"},
		"two lines":       {"x': 1 - x^2; y': 0", plane, "set of dimension 1; set of dimension 1"},
		"ring":            {"x': x*(1 - x^2 - y^2); y': y*(1 - x^2 - y^2)", plane, "[0 0] unstable star; set of dimension 1"},
		"flat stretch":    {"x': -relu(x)", line, "set of dimension 1"},
		"plane":           {"x': -x; y': 0; z': 0", plane + "; z: [0, 1]", "set of dimension 2"},
		"no region":       {"x': 10*(y - x); y': x*(28 - z) - y; z': x*y - 8/3*z", "", "[-8.485281 -8.485281 27] saddle saddle-focus; [0 0 0] saddle saddle; [8.485281 8.485281 27] saddle saddle-focus; complete"},
	} {
		t.Run(name, func(t *testing.T) {
			r := must(Find(t.Context(), system(c[0], c[1]), nil))
			got, want := strings.Split(describe(r), "; "), strings.Split(c[2], "; ")
			if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
				t.Errorf("got %.400s (%s)", describe(r), r.Reason)
			}
			t.Log(r.Boxes, r.Starts)
		})
	}
}

// Krawczyk's operator can map a wide box into itself and yet hardly shrink it.
func TestProvenEquilibriaAreTight(t *testing.T) {
	for width := 3.0; width < 14; width += 0.5 {
		sys := system("v': v - v^3/3 - w + 0.5; w': (v + 0.7 - 0.8*w)/12.5", fmt.Sprintf("v: [-%g, %[1]g]; w: [-%[1]g, %[1]g]", width))
		r := must(Find(t.Context(), sys, nil))
		if got := describe(r); got != "[-0.8048477 -0.1310597] unstable focus; complete" || slices.Max(r.Points[0].Error) > 1e-14 {
			t.Errorf("within %g of the origin: %s, to %v", width, got, r.Points[0].Error)
		}
	}
}

func TestTrappingRegionFollowsFromBoundedActivations(t *testing.T) {
	sys := system("u': -u + w*tanh(v) + 0.3; v': -v + w*tanh(u) - 0.2; w': (3*tanh(u)*tanh(v) - w)/5", "")
	r := must(Find(t.Context(), sys, nil))
	if r.Region.Source != Trapping || r.Region.Max[0] < 3.3 || r.Region.Max[0] > 4.5 || !r.Complete || len(r.Points) != 7 {
		t.Errorf("%v holds %s", r.Region, describe(r))
	}
}

func TestNewtonFindsNothingThatACompleteListLacks(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	reached := 0
	for i := range 12 {
		sys := tanhNetwork(weights(rng, 2+i%3, 1, 1.5))
		r, f := must(Find(t.Context(), sys, nil)), must(NewField(sys))
		if !r.Complete || r.Region.Source != Trapping {
			t.Fatalf("network %d: %s", i, r.Reason)
		}
		for range 60 {
			x := make([]float64, sys.Size())
			for j := range x {
				x[j] = 2 * rng.NormFloat64()
			}
			if !f.Newton(t.Context(), x) {
				continue
			}
			if reached++; !slices.ContainsFunc(r.Points, func(p Point) bool { return floats.EqualApprox(p.State, x, 1e-9) }) {
				t.Fatalf("network %d: %v is missing from %s", i, x, describe(r))
			}
		}
	}
	if reached < 400 {
		t.Errorf("only %d starts converged", reached)
	}
}

func TestSixBistableNeurons(t *testing.T) {
	r := must(Find(t.Context(), tanhNetwork(weights(rand.New(rand.NewPCG(1, 1)), 6, 3, 0.05)), nil))
	stable := 0
	for _, p := range r.Points {
		if p.Stability == Stable {
			stable++
		}
	}
	if !r.Complete || len(r.Points) != 729 || stable != 64 {
		t.Errorf("%d equilibria, %d stable; %s", len(r.Points), stable, r.Reason)
	}
	t.Log(r.Boxes)
}

func TestGoFunctionsFallBackOnNewton(t *testing.T) {
	for want, f := range map[string]func(float64) float64{
		"[-1] stable node; [0] unstable node; [1] stable node": func(x float64) float64 { return x - x*x*x },
		"non-hyperbolic": func(x float64) float64 { return 0.3 - x + math.Tanh(x-0.3) },
	} {
		sys := model.FromFunc(func(dxdt []float64, _ float64, x []float64) { dxdt[0] = f(x[0]) }, []float64{0.1})
		r := must(Find(t.Context(), sys, &Settings{Starts: 40}))
		if !strings.Contains(describe(r), want) || len(r.Points) != 1+strings.Count(want, ";") || r.Complete || !strings.Contains(r.Reason, "Go function") {
			t.Errorf("got %s (%s), want %s", describe(r), r.Reason, want)
		}
	}
}

func TestASpentBudgetProvesNothing(t *testing.T) {
	r := must(Find(t.Context(), cases.Named("ctrnn_nine_equilibria").System(), &Settings{Boxes: 10, Starts: 200}))
	if r.Complete || len(r.Points) != 9 {
		t.Errorf("got %s", describe(r))
	}
}

func TestLargeNetworkHasTheLeadingEigenvalues(t *testing.T) {
	const n = MaxDense + 10
	w := weights(rand.New(rand.NewPCG(5, 5)), n, 0, 0.8/math.Sqrt(n))
	p := must(Near(t.Context(), tanhNetwork(w), slices.Repeat([]float64{0.2}, n), nil))
	var eigen mat.Eigen
	eigen.Factorize(mat.NewDense(n, n, slices.Concat(w...)), mat.EigenNone)
	want := slices.MaxFunc(eigen.Values(nil), func(a, b complex128) int { return int(1e12 * (real(a) - real(b))) }) - 1
	if floats.Norm(p.State, 2) > 1e-12 || p.Stability != Stable || cmplx.Abs(p.Eigenvalues[0]-want) > 1e-7 {
		t.Errorf("%s with eigenvalues %v, want %v first", p.Stability, p.Eigenvalues, want)
	}
}

func TestNearReachesTheSaddleOfAChaoticNetwork(t *testing.T) {
	const n = 300
	rng := rand.New(rand.NewPCG(6, 6))
	w := weights(rng, n, 0, 2/math.Sqrt(n))
	p := must(Near(t.Context(), tanhNetwork(w), weights(rng, n, 0, 1e-4)[0], nil))
	// By the circular law, the eigenvalues fill a disc of radius 2 around -1.
	if floats.Norm(p.State, 2) > 1e-12 || p.Stability != Saddle || math.Abs(real(p.Eigenvalues[0])-1) > 0.2 {
		t.Errorf("%s with eigenvalues %v", p.Stability, p.Eigenvalues)
	}
}

func TestAThousandNeuronsRestAtAStoredPattern(t *testing.T) {
	sys := must(model.Spec{
		Family:     hopfield.Family{Storage: hopfield.Projection},
		Parameters: model.Defs("patterns: sign(normal(10, 1000)); gain: 2; cue: patterns[0] + normal(1000)/5"),
	}.Build())
	const m = 0.957504024077269 // tanh(2 m)
	p := must(Near(t.Context(), sys, sys.Initial(), nil))
	if math.Abs(floats.Norm(p.State, 1)/1000-m) > 1e-9 || p.Stability != Stable || cmplx.Abs(p.Eigenvalues[0]-(2*(1-m*m)-1)) > 1e-7 {
		t.Errorf("%s with eigenvalues %v", p.Stability, p.Eigenvalues)
	}
}

func TestContractionCompletesTheListAtAnySize(t *testing.T) {
	for parameters, complete := range map[string]bool{"n: 30; g: 0.4": true, "n: 120; g: 0.4": true, "n: 60; g: 2": false} {
		sys := must(model.Spec{Family: additive.Family{}, Parameters: model.Defs(parameters + "; W: g*normal(n, n)/sqrt(n); I: normal(n)")}.Build())
		if r := must(Find(t.Context(), sys, &Settings{Starts: 2})); r.Complete != complete || complete && len(r.Points) != 1 {
			t.Errorf("%s: %d equilibria; %s", parameters, len(r.Points), r.Reason)
		}
	}
}

func TestEndlessEquilibriaEndTheSearch(t *testing.T) {
	r := must(Find(t.Context(), system("x': sin(1/x)", "x: [-1, 1]"), &Settings{Starts: 1}))
	if r.Complete || !strings.Contains(r.Reason, "smaller region") {
		t.Errorf("%d equilibria; %s", len(r.Points), r.Reason)
	}
}

// BenchmarkChangeOfParameter is one frame of a live view.
func BenchmarkChangeOfParameter(b *testing.B) {
	sys := cases.Named("fitzhugh_nagumo").System()
	for b.Loop() {
		must(Find(b.Context(), must(sys.With(model.Define("I", 0.4))), nil))
	}
}

func TestTimeAndNoiseAreRefused(t *testing.T) {
	for want, sys := range map[string]*model.System{
		"autonomous":  system("x': sin(t) - x", ""),
		"depend on t": model.FromFunc(func(dxdt []float64, t float64, x []float64) { dxdt[0] = t * x[0] }, []float64{0}),
		"noise-free":  must(model.Spec{Equations: model.Defs("x': -x"), Noise: model.Defs("x: 1")}.Build()),
	} {
		_, err := Find(t.Context(), sys, nil)
		if _, ok := errors.AsType[*expr.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
