package equilibrium

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/model"
)

func seeded(seed uint64, parameters, equations, region string) *model.System {
	return must(model.Spec{
		Seed: seed, Parameters: model.Defs(parameters), Equations: model.Defs(equations), Initial: model.Defs("v: normal(n)/10"), Region: model.Defs(region),
	}.Build())
}

func listed(r *Result, x []float64) bool {
	return slices.ContainsFunc(r.Points, func(p Point) bool { return floats.EqualApprox(p.State, x, 1e-8) })
}

func TestProvenListsOfNetworksHoldAllThatStartsFind(t *testing.T) {
	for seed, equations := range []string{
		"v': -v + W @ tanh(v) + I", "v': (-v + sigmoid(3*W @ (v - 0.5) + I))/(1 + I^2)", "v': -v + W @ clip(v, -1, 1) + I", "v': -v + W @ (v/(1 + abs(v))) + I",
	} {
		sys := seeded(uint64(seed), "n: 10; A: normal(n, n); W: 3*(A + A.T)/sqrt(2*n); I: normal(n)/5", equations, "v: [-30, 30]")
		proven, sampled := must(Find(t.Context(), sys, nil)), must(Find(t.Context(), sys, &Settings{Boxes: -1, Starts: 150}))
		if !proven.Complete || len(sampled.Points) < 3 || proven.IndexApplies && proven.IndexSum != 1 {
			t.Errorf("%s: %d proven and %d sampled; %s", equations, len(proven.Points), len(sampled.Points), proven.Reason)
		}
		for _, p := range sampled.Points {
			if !listed(proven, p.State) {
				t.Errorf("%s: %v is missing", equations, p.State)
			}
		}
	}
}

func TestThresholdLinearNetworksHaveOneEquilibriumForEachConsistentSupport(t *testing.T) {
	const n = 9
	sys := seeded(1, "n: 9; A: 0.25 + 0.75*uniform(n, n); W: -(A + A.T)*(1 - eye(n)); I: 1 + uniform(n)/10", "v': -v + W @ relu(v) + I", "")
	w, _ := sys.Lookup("W").Value()
	input, _ := sys.Lookup("I").Value()
	r, want := must(Find(t.Context(), sys, nil)), 0
	for support := range 1 << n {
		a := mat.NewDense(n, n, nil)
		a.Apply(func(i, j int, _ float64) float64 { return -w.Data[i*n+j] * float64(support>>j&1) }, a)
		for i := range n {
			a.Set(i, i, 1)
		}
		var v mat.VecDense
		consistent := v.SolveVec(a, mat.NewVecDense(n, input.Data)) == nil
		for i := 0; i < n && consistent; i++ {
			consistent = (v.AtVec(i) > 0) == (support>>i&1 == 1)
		}
		if consistent {
			if want++; !listed(r, v.RawVector().Data) {
				t.Errorf("the support %09b is missing", support)
			}
		}
	}
	if !r.Complete || r.Region.Source != Trapping || len(r.Points) != want || r.IndexSum != 1 {
		t.Errorf("%d equilibria in a %s region, want %d; %s", len(r.Points), r.Region.Source, want, r.Reason)
	}
}

func TestIndicesShowThatAListLacksSome(t *testing.T) {
	sys := system("x': -x + tanh(2*x)", "")
	r := must(Find(t.Context(), sys, &Settings{Boxes: -1, From: mat.NewDense(2, 1, []float64{-1, 1})}))
	if len(r.Points) != 2 || r.Starts != 2 || r.IndexSum != 2 || !strings.Contains(r.Reason, "at least 1 are missing") {
		t.Errorf("%s, with indices %d; %s", describe(r), r.IndexSum, r.Reason)
	}
}

// flipFlop holds three bits, each in 20 units. With an input that is a little too strong, the first has lost a state.
func flipFlop(seed uint64, input float64) *model.System {
	return seeded(seed, fmt.Sprintf(
		"n: 60; bits: (floor(arange(n)/20) == arange(3)[:, None])*sign(normal(n)); W: 6*bits.T @ bits/n + 0.1*normal(n, n)/sqrt(n); I: %g*bits[0]", input,
	), "v': -v + W @ tanh(v) + I", "")
}

func TestAFlipFlopHasItsCubeOfFixedPoints(t *testing.T) {
	r := must(Find(t.Context(), flipFlop(1, 0), nil))
	counts := make([]int, 4)
	for _, p := range r.Points {
		count, _ := p.UnstableDirections()
		counts[count]++
	}
	if !slices.Equal(counts, []int{8, 12, 6, 1}) || r.IndexSum != 1 || r.Complete || len(r.Runs) == 0 {
		t.Errorf("by unstable directions there are %v", counts)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if alone := must(Find(t.Context(), flipFlop(1, 0), nil)); !reflect.DeepEqual(alone, r) {
		t.Error("one core gives another result")
	}
}

func TestSlowPointsAreLeftWhereEquilibriaVanished(t *testing.T) {
	r := must(Find(t.Context(), system("x': 0.01 + x^2; y': -y", "x: [-2, 2]; y: [-2, 2]"), &Settings{From: mat.NewDense(2, 2, []float64{1, 1, -1, 0})}))
	if !r.Complete || len(r.Points) != 0 || len(r.Slow) != 1 || math.Abs(r.Slow[0].Speed-0.01) > 1e-9 || floats.Norm(r.Slow[0].State, 2) > 1e-5 {
		t.Errorf("%s, and slow points %v", describe(r), r.Slow)
	}
	// One bit, u' = -u + 2 tanh(u) + I, has a fold at I = 0.533.
	r = must(Find(t.Context(), flipFlop(2, 0.6), nil))
	if len(r.Points) != 9 || len(r.Slow) < 4 {
		t.Fatalf("%d equilibria and %d slow points", len(r.Points), len(r.Slow))
	}
	for _, p := range r.Slow {
		if !slices.ContainsFunc(p.Eigenvalues, func(v complex128) bool { return math.Hypot(real(v), imag(v)) < 1e-4 }) || math.Abs(p.Speed-0.067*math.Sqrt(20)) > 0.2 {
			t.Errorf("a slow point has the speed %g and the eigenvalues %v", p.Speed, p.Eigenvalues[:3])
		}
	}
}

func TestARingAttractorIsOneSet(t *testing.T) {
	for _, n := range []int{64, MaxDense + 10} {
		sys := seeded(1, fmt.Sprintf("n: %d; angle: 2*pi*arange(n)/n; W: 3*cos(angle[:, None] - angle)/n", n), "v': -v + W @ tanh(v)", "")
		if got := described(must(Find(t.Context(), sys, &Settings{Starts: 30}))); got != "set of dimension 1; saddle" && got != "saddle; set of dimension 1" {
			t.Errorf("%d neurons: %s", n, got)
		}
	}
}

func TestALyapunovFunctionCompletesTheListOfTypedEquations(t *testing.T) {
	r := must(Find(t.Context(), seeded(1, "n: 50; A: normal(n, n); I: normal(n)", "v': -v + (A - A.T) @ tanh(v)/4 + I", ""), &Settings{Starts: 5}))
	if !r.Complete || len(r.Points) != 1 {
		t.Errorf("%d equilibria; %s", len(r.Points), r.Reason)
	}
}

func TestUnitsOriginsAndRegionsChangeNoEquilibrium(t *testing.T) {
	const parameters = "n: 6; W: 2*normal(n, n)/sqrt(n) + eye(n); I: normal(n)/5"
	for seed := range uint64(4) {
		plain := seeded(seed, parameters, "v': -v + W @ tanh(v) + I", "")
		want := must(Find(t.Context(), plain, nil))
		for _, region := range []string{"", "v: [-1e7, 1e7]"} {
			rng := rand.New(rand.NewPCG(seed, 0))
			unit, origin := make([]float64, 6), make([]float64, 6)
			for i := range unit {
				unit[i] = math.Pow(10, 8*rng.Float64()-4)
				origin[i] = 30 * unit[i] * rng.NormFloat64()
			}
			vector := func(x []float64) string { return strings.ReplaceAll(fmt.Sprint(x), " ", ", ") }
			got := must(Find(t.Context(), seeded(seed, parameters+"; unit: "+vector(unit)+"; origin: "+vector(origin),
				"u: (v - origin)/unit; v': 1e-3*unit*(-u + W @ tanh(u) + I)", region), nil))
			if !got.Complete || len(got.Points) != len(want.Points) {
				t.Fatalf("seed %d, region %q: %d equilibria, want %d; %s", seed, region, len(got.Points), len(want.Points), got.Reason)
			}
			for i, p := range got.Points {
				floats.Sub(p.State, origin)
				if floats.Div(p.State, unit); !floats.EqualApprox(p.State, want.Points[i].State, 1e-9) || p.Describe() != want.Points[i].Describe() {
					t.Errorf("seed %d, region %q: %s at %v, want %s", seed, region, p.Describe(), p.State, want.Points[i].Describe())
				}
			}
		}
	}
}

// These are the boxes from which stored basins drew their starts.
func TestRegionOfKeepsItsBoxesForLargeNetworks(t *testing.T) {
	for n, want := range map[int]float64{60: 2.4, MaxDense + 1: 10} {
		sys := seeded(1, fmt.Sprintf("n: %d; X: [ones(n), 1 - 2*(arange(n) < n/2)]", n), "v': -v + (X @ tanh(v)) @ X/n", "")
		if got := must(RegionOf(t.Context(), sys)).Max[0]; math.Abs(got-want) > 0.11 {
			t.Errorf("%d neurons reach %g, want %g", n, got, want)
		}
	}
}

func TestCancellationEndsTheSearch(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, n := range []int{14, 150} {
		sys := seeded(1, fmt.Sprintf("n: %d; W: normal(n, n)", n), "v': -v + W @ tanh(v)", "")
		_, found := Find(ctx, sys, nil)
		_, bounded := RegionOf(ctx, sys)
		if !errors.Is(found, context.Canceled) || !errors.Is(bounded, context.Canceled) {
			t.Errorf("got %v and %v", found, bounded)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for want, settings := range map[string]*Settings{
		"Settings.From has 2 columns": {From: mat.NewDense(1, 2, nil)}, "not finite": {From: mat.NewDense(1, 1, []float64{math.NaN()})}, "negative": {Leading: -1},
	} {
		if _, err := Find(t.Context(), system("x': -x", ""), settings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRegionsHoldEveryEquilibriumOfNetworksOfAnySpelling(t *testing.T) {
	for _, c := range []struct {
		n, equations string
		want         int
	}{
		{"4", "v': -v + 30*eye(n) @ (v/(1 + abs(v)))", 81},
		{"4", "v': -v + 30*eye(n) @ (v/sqrt(1 + v^2))", 81},
		{"4", "v': -v + 15*eye(n) @ (abs(v + 1) - abs(v - 1))", 81},
		{"4", "u: 30*eye(n) @ v - 15; v': -v + exp(u)/(1 + exp(u))", 81},
		{"2", "v': v/50 - tanh(v)", 9},
		{"1", "v': -v + 60*tanh(v) - w; w': (sum(v) - w)/10", 3},
		{"5; W: 0.4*normal(n, n)/sqrt(n)", "v': -v + W @ relu(v) + 20", 1},
		{"50; W: 0.5*normal(n, n)/sqrt(n)", "v': -v + W @ relu(v) + 20", 1},
	} {
		r := must(Find(t.Context(), seeded(1, "n: "+c.n, c.equations, ""), nil))
		outside := slices.ContainsFunc(r.Points, func(p Point) bool { return !r.Region.box().Contains(p.State) })
		if !r.Complete || r.Region.Source != Trapping || len(r.Points) != c.want || outside {
			t.Errorf("%s: %d in a %s region; %s", c.equations, len(r.Points), r.Region.Source, r.Reason)
		}
	}
}

func TestARegionWithoutTheOnlyEquilibriumIsProvenEmpty(t *testing.T) {
	r := must(Find(t.Context(), seeded(1, "n: 50; W: 0.5*normal(n, n)/sqrt(n)", "v': -v + W @ tanh(v) + 3", "v: [-1, 1]"), nil))
	if !r.Complete || len(r.Points) != 0 {
		t.Errorf("%d equilibria; %s", len(r.Points), r.Reason)
	}
}

func TestAListClassifiesItsPointsAsClassifyDoes(t *testing.T) {
	sys := seeded(1, "n: 48; u: sign(normal(n)); W: 2*u[:, None]*u/n + 0.3*normal(n, n)/sqrt(n)", "v': -v + W @ tanh(v)", "")
	result, f := must(Find(t.Context(), sys, nil)), must(NewField(sys))
	if len(result.Points) != 3 {
		t.Fatalf("%d equilibria, not two memories and a saddle", len(result.Points))
	}
	for _, p := range result.Points {
		want := f.Classify(t.Context(), p.State)
		if p.Describe() != want.Describe() || !cmplxs.EqualApprox(p.Eigenvalues, want.Eigenvalues, 1e-10) {
			t.Errorf("a %s with %v, not a %s with %v", p.Describe(), p.Eigenvalues, want.Describe(), want.Eigenvalues)
		}
		if len(p.Eigenvectors) != leadingVectors || len(want.Eigenvectors) != len(p.State) {
			t.Errorf("%d eigenvectors in the list, and %d alone", len(p.Eigenvectors), len(want.Eigenvectors))
		}
	}
}
