package lyapunov

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

func reaches(t *testing.T, sys *model.System, start, rest []float64) bool {
	t.Helper()
	run, err := ode.Solve(t.Context(), sys.During(0, 600), &ode.Options{From: ode.Start{State: start}})
	return err == nil && floats.EqualApprox(run.Final, rest, 1e-4)
}

func TestWorstStartsOnAProvenBallReturn(t *testing.T) {
	rates := []string{
		"-v + W @ tanh(v) + I", "(-v + W @ tanh(v) + I)/tau", "-v - W @ (2*sigmoid(-2*v) - 1)", "-v + W @ clip(v, -1, 1) + I",
		"(-v + tanh(W @ v + I))/tau", "-v + 2*W @ sin(v/2) + I",
	}
	for seed, rate := range rates {
		n := []int{45, 12, 5}[seed%3]
		sys := typed(t, seed, n, "X: sign(normal(2, n)); W: 3*X.T @ X/n + 0.4*normal(n, n)/sqrt(n); I: normal(n)/10; tau: exp(normal(n)/3)", rate)
		a, err := AttractionOf(t.Context(), sys, sys.Initial())
		if err != nil || !a.Proven || a.Escape == nil {
			t.Fatalf("%d neurons, %s: %+v, %v", n, rate, a, err)
		}
		if !(a.Radius < a.EscapeDistance && a.Radius > 0.1*a.EscapeDistance) || a.Contains(a.Escape) || reaches(t, sys, a.Escape, a.Equilibrium) {
			t.Errorf("%d neurons, %s: the radius is %v, and a start at %v is said to escape", n, rate, a.Radius, a.EscapeDistance)
		}
		directions := [][]float64{vector.Normalised(vector.Difference(a.Escape, a.Equilibrium)), vector.Normalised(vector.Scaled(-1, a.Equilibrium))}
		for i := range min(n, 6) {
			axis := make([]float64, n)
			axis[i] = -math.Copysign(1, a.Equilibrium[i])
			directions = append(directions, axis)
		}
		for _, direction := range directions {
			if x := vector.Moved(a.Equilibrium, 0.9999*a.Radius, direction); !a.Contains(x) || !reaches(t, sys, x, a.Equilibrium) {
				t.Errorf("%d neurons, %s: %v is on the ball, but does not return", n, rate, x)
			}
		}
	}
}

func TestRadiiInClosedForm(t *testing.T) {
	const rest = 1.9150080481545375 // of v = 2 tanh(v)
	// The nearest edge is where one neuron is at 0; or, with one mode, where their mean is.
	for text, c := range map[string]struct{ truth, share float64 }{
		"parameters: {W: 2*eye(50)}":             {rest, 0.9},
		"parameters: {W: \"2*ones(50, 50)/50\"}": {rest * math.Sqrt(50), 0.6},
	} {
		sys := parsed(t, text+"\nequations: {v': -v + W @ tanh(v)}\ninitial: {v: ones(50)}")
		a, err := AttractionOf(t.Context(), sys, sys.Initial())
		if err != nil || a.Radius > c.truth || a.Radius < c.share*c.truth || a.EscapeDistance > 1.03*c.truth {
			t.Errorf("%s: the radius is %v and the escape at %v, about %v (%v)", text, a.Radius, a.EscapeDistance, c.truth, err)
		}
	}
}

func TestAGloballyStableSystemHasEverythingAsItsRegion(t *testing.T) {
	for _, sys := range []*model.System{typed(t, 0, 60, "W: normal(n, n)/20", "-v + W @ tanh(v) + 1"), flow(t, "x': y; y': -x - y + 0.3*tanh(x)", "")} {
		a := analyzed(t, sys, nil)
		if far := slices.Repeat([]float64{1e200}, sys.Size()); !a.Global.Proven || len(a.Regions) != 1 || !a.Regions[0].Contains(far) || a.Regions[0].Escape != nil {
			t.Errorf("got %+v and %+v", a.Global, a.Regions)
		}
	}
}

func TestALargeSystemThatIsNoNetworkHasARegion(t *testing.T) {
	sys := typed(t, 0, 45, "W: normal(n, n)/50", "v*(1 - v^2 + W @ v)")
	a, err := AttractionOf(t.Context(), sys, sys.Initial())
	if err != nil || !a.Proven || !(a.Radius > 0.01 && a.Radius < a.EscapeDistance) {
		t.Errorf("got %v and %v, %q (%v)", a.Radius, a.EscapeDistance, a.Reason, err)
	}
}

func TestPatternsSurviveTheirWorstFlips(t *testing.T) {
	const n = 60
	sys := parsed(t, "model: hopfield\nparameters: {patterns: \"sign(normal(2, 60))\", gain: 4}")
	a, x := analyzed(t, sys, nil), sys.Eval(0, sys.Initial(), sys.Lookup("X"))[0]
	for k, memory := range a.Memories {
		// The worst flips are toward the other pattern or its reverse, whichever is nearer.
		pattern, other := x.Row(k).Data, x.Row(1-k).Data
		toward := math.Copysign(1, floats.Dot(pattern, other))
		cue, left := slices.Clone(pattern), memory.Flips
		for i := range n {
			if left > 0 && cue[i] != toward*other[i] {
				cue[i], left = -cue[i], left-1
			}
		}
		if memory.Flips < 5 || memory.Wrong != 0 || !reaches(t, sys, cue, a.Regions[memory.Region].Equilibrium) {
			t.Errorf("pattern %d: %+v", k, memory)
		}
	}
	if len(a.Memories) != 2 {
		t.Errorf("got %+v", a.Memories)
	}
}

func TestMaxRegionsBeginsWithTheInitialState(t *testing.T) {
	sys := parsed(t, "model: hopfield\nparameters: {patterns: \"sign(normal(2, 60))\", gain: 4}\ninitial: {v: \"X[1]\"}")
	a := analyzed(t, sys, &Settings{MaxRegions: 1})
	for i, r := range a.Regions {
		if wanted := i == a.Memories[1].Region; r.Proven != wanted || r.Skipped == wanted {
			t.Errorf("region %d is proven: %v, and skipped: %v", i, r.Proven, r.Skipped)
		}
	}
	if a.Memories[0].Flips != -1 || a.Memories[1].Flips < 5 {
		t.Errorf("got %+v", a.Memories)
	}
}

// One of over maxSkewed steep neurons rests near its threshold and drives all others, so that distance itself is no Lyapunov function.
func TestASteepMemoryHasABallAroundANeuronNearThreshold(t *testing.T) {
	sys := parsed(t, `
parameters: {n: 210, first: arange(n) == 0, W: "(1 - first)[:, None]*(ones(n, n)/n + first/50)"}
equations: {v': -v + W @ tanh(30*v) + first/500}
initial: {v: 1 - first}`)
	a, err := AttractionOf(t.Context(), sys, sys.Initial())
	if err != nil || a.Radius < 1 || a.Radius > a.EscapeDistance {
		t.Fatalf("the radius is %v and the escape at %v (%v)", a.Radius, a.EscapeDistance, err)
	}
	worst := vector.Moved(a.Equilibrium, -0.9999*a.Radius, vector.Normalised(a.Equilibrium))
	if !reaches(t, sys, worst, a.Equilibrium) {
		t.Errorf("a start at %v does not return", a.Radius)
	}
}

func TestTypedEquationsGetHopfieldsEnergy(t *testing.T) {
	const parameters = "parameters: {A: \"normal(3, 3)\", W: A + A.T, C: [1, 2, 5], I: [0.1, 0, -0.3], gain: [2, 2, 3]}\n"
	for activation, phi := range map[string]string{"tanh": "tanh(gain*v)", "logistic": "sigmoid(gain*v)", "relu": "relu(gain*v)", "piecewise": "clip(gain*v + 1/2, 0, 1)", "arctan": "atan(pi/2*gain*v)*2/pi"} {
		family := parsed(t, parameters+"model: additive\noptions: {activation: "+activation+"}")
		sys, err := WithHopfieldEnergy(parsed(t, parameters+"initial: {v: zeros(3)}\nequations:\n  v': (-v + W @ ("+phi+") + I)/C"))
		if err != nil {
			t.Fatalf("%s: %v", activation, err)
		}
		// The two may differ by a constant and a factor.
		var ratios []float64
		for _, x := range [][]float64{{0.1, 0.2, -0.1}, {-1, 2, 0.3}, {40, -0.1, 0.05}} {
			rise := func(s *model.System) float64 {
				return s.Eval(0, x, s.Energy)[0].Data[0] - s.Eval(0, make([]float64, 3), s.Energy)[0].Data[0]
			}
			ratios = append(ratios, rise(sys)/rise(family))
		}
		if !(floats.Min(ratios) > 0 && floats.Max(ratios) < (1+1e-9)*floats.Min(ratios)) {
			t.Errorf("%s: the ratios to the family's energy are %v", activation, ratios)
		}
	}
	for weights, want := range map[string]bool{
		"[[0, 2, 1], [1, 0, 1], [1, 2, 0]]": true, "[[0, 2, 1], [1, 0, 1], [1, 1, 0]]": false, "[[1, 1, 0], [0, 0, 0], [0, 0, 3]]": false,
		"[[-1e13, 0, 0], [0, 3, -4], [0, 4, 3]]": false,
	} {
		a := analyzed(t, typed(t, 0, 3, "W: "+weights, "-v + W @ tanh(v)"), &Settings{NoRegions: true, Boxes: 200})
		if a.Theorems[0].Holds() != want || (a.Energy != nil) != want {
			t.Errorf("%s: got %+v", weights, a.Theorems)
		}
	}
}

func TestEnergyLevelsAboveFourStates(t *testing.T) {
	rng, inside := rand.New(rand.NewPCG(4, 4)), 0
	sys := typed(t, 0, 6, "X: [[1, 1, 1, 1, 1, 1], [1, 1, 1, -1, -1, -1]]; W: X.T @ X/3", "-v + W @ tanh(v)")
	// Each half is one bistable unit with v = 2 tanh(v), and at a saddle one of them is at 0.
	const rest = 1.9150080481545375
	saddle := 3 * (rest*rest/4 - math.Log(math.Cosh(rest)))
	regions := analyzed(t, sys, nil).Regions
	for _, r := range regions {
		if r.Matrix != nil || r.Level > saddle || r.Level < saddle-1e-9 {
			t.Errorf("got the level %v, want %v", r.Level, saddle)
		}
		for range 30 {
			x := vector.Moved(r.Equilibrium, 3*rng.Float64(), randomDirection(rng.Uint64(), 6))
			if energySet := r.sets[len(r.sets)-1]; energySet(x) {
				if inside++; !reaches(t, sys, x, r.Equilibrium) {
					t.Errorf("%v does not reach %v", x, r.Equilibrium)
				}
			}
		}
		if other := slices.MaxFunc(regions, func(a, b Attraction) int {
			return cmp.Compare(floats.Distance(a.Equilibrium, r.Equilibrium, 2), floats.Distance(b.Equilibrium, r.Equilibrium, 2))
		}); r.Contains(other.Equilibrium) {
			t.Errorf("the region of %v holds %v", r.Equilibrium, other.Equilibrium)
		}
	}
	if len(regions) != 4 || inside == 0 {
		t.Errorf("%d regions hold %d starts", len(regions), inside)
	}
}

func TestLevelsAtNonHyperbolicEquilibria(t *testing.T) {
	for potential, want := range map[string]int{"x^4/4": 1, "x^4/4 - x^6/6": 1, "x^3/3": 0, "-x^4/4": 0} {
		regions := analyzed(t, plane(t, fmt.Sprintf("x': -grad(U, x); y': -y; U: %s", potential), "U + y^2/2"), nil).Regions
		if len(regions) != want {
			t.Fatalf("%s: got %+v", potential, regions)
		}
		if r := append(regions, Attraction{})[0]; want == 1 && (!(r.Within > 0 && r.Within < 0.01) || !r.Contains([]float64{0.8, 0}) || r.Contains([]float64{2.1, 0})) {
			t.Errorf("%s: got %+v", potential, r)
		}
	}
}

// The search for an escape trusts the radius, so here it is made to doubt it.
func TestNoEscapeLiesWithinAProvenRadius(t *testing.T) {
	seeds, _ := strconv.Atoi(os.Getenv("DYNSIM_NETWORKS"))
	phis := []string{"tanh(g*v)", "2*sigmoid(g*v) - 1", "clip(g*v, -1, 1)", "relu(tanh(g*v + 1))", "atan(g*v)", "tanh(-g*v)", "relu(v) - relu(v - g)"}
	for seed := range max(seeds, len(phis)) {
		n := 2 + seed*7%11
		parameters := "g: 1 + 3*uniform(n); A: normal(n, n); W: (A + A.T*uniform(n))/sqrt(n) + 2*uniform(n)*eye(n); I: normal(n)/3; tau: exp(normal(n)/2)"
		sys := typed(t, seed, n, parameters, "(-v + W @ ("+phis[seed%len(phis)]+") + I)/tau")
		s, err := newStudy(sys, nil)
		if err != nil || s.locate(t.Context(), false) != nil {
			t.Fatal(err)
		}
		rest := s.probe(t.Context(), 0).rest
		if rest == nil || rest.Stability != equilibrium.Stable {
			continue
		}
		a := s.newRegions(t.Context(), []equilibrium.Point{*rest}).prove(t.Context(), 0)
		escape := s.runs.nearestEscape(t.Context(), *rest, min(a.Radius, 1)/100, nil, s.box.Mid())
		if !a.Proven || escape != nil && a.Contains(escape) {
			t.Errorf("seed %d: %v escapes from %+v", seed, escape, a)
		}
	}
}
