package phase_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase"
)

// countAt returns the number of equilibria at a value, with their copies, and how many of them are stable.
func countAt(d *phase.Diagram, value float64) (all, stable float64) {
	for _, b := range d.Branches {
		for i := 1; i < len(b.Values); i++ {
			if (b.Values[i-1] < value) == (b.Values[i] < value) {
				continue
			}
			if all += b.Copies; b.Stable {
				stable += b.Copies
			}
		}
	}
	return all, stable
}

func TestUncoupledUnitsHaveOneBranchForEachOrbit(t *testing.T) {
	t.Parallel()
	// Each unit rests at 0 or ±sqrt(p), so k of the five are active in 2^k C(5, k) ways.
	d := must(phase.Bifurcations(t.Context(), system(t, "x' = p*x - x^3", "p = 0", "x = zeros(5)", "x = [-2, 2]"), "p", -1, 1))(t)
	for _, b := range d.Branches {
		active := len(slices.DeleteFunc(slices.Clone(b.States[len(b.States)/2]), func(x float64) bool { return x == 0 }))
		near(t, "the copies", b.Copies, math.Exp2(float64(active))*float64(combin.Binomial(5, active)), 0)
	}
	if all, stable := countAt(d, 0.5); describe(d) != "branch 0" || len(d.Branches) != 7 || all != 243 || stable != 32 {
		t.Errorf("%s; %d branches with %g equilibria, of which %g are stable", describe(d), len(d.Branches), all, stable)
	}
}

func TestARingHasAStableBump(t *testing.T) {
	t.Parallel()
	// The uniform rate solves r = σ(-8r), and the first Fourier mode has the gain 2 p r (1 - r).
	r := 0.2
	for range 100 {
		r = (r + 1/(1+math.Exp(8*r))) / 2
	}
	onset := 1 / (2 * r * (1 - r))
	for _, c := range []struct {
		units, from float64
		points      int
	}{{32, 3, 1}, {32, 3.5, 0}, {90, 3, 1}} {
		parameters := fmt.Sprintf("p = 4; n = %g; a = 2*pi*arange(n)/n; W = (-2 + p*cos(a[:, None] - a[None, :]))/n", c.units)
		d := must(phase.Bifurcations(t.Context(), system(t, "r' = -r + sigmoid(4*(W @ r))", parameters, "r = zeros(n)", "r = [0, 1]"), "p", c.from, 4.4))(t)
		// A bump is centred on a unit or between two.
		if all, stable := countAt(d, 4); len(d.Points) != c.points || all != 1+2*c.units || stable < c.units || d.Warnings != nil {
			t.Fatalf("%+v: %s; %g equilibria, of which %g are stable; %q", c, describe(d), all, stable, d.Warnings)
		}
		for _, p := range d.Points {
			near(t, "the onset", p.Value, onset, 1e-7)
		}
	}
}

func TestALargeNetworkByItsLeadingEigenvalues(t *testing.T) {
	t.Parallel()
	// Orthogonal modes: u is excited with the gain 2p, and c and s turn into each other with the eigenvalues p (1 ± i).
	const modes = "p = 0; a = 2*pi*arange(250)/250; u = cos(7*a); c = cos(a); s = sin(a); d = 1 + 0.1*uniform(250);" +
		"W = (2*outer(u, u) + outer(c, c - s) + outer(s, s + c))/125"
	d := must(phase.Bifurcations(t.Context(), system(t, "v' = -v + p*(W @ v) - d*v^3", modes, "v = zeros(250)", "v = [-3, 3]"), "p", 0.2, 1.05))(t)
	if describe(d) != "supercritical pitchfork 0.5, supercritical hopf 1" {
		t.Fatal(describe(d), d.Warnings)
	}
	near(t, "omega", d.Points[1].Omega, 1, 1e-7)
	if _, stable := countAt(d, 0.8); stable != 2 {
		t.Errorf("%g stable equilibria", stable)
	}
}

func TestNoClosedBranchIsMissed(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		p, x, radius := 1.6*random.Float64()-0.8, random.Float64(), math.Pow(10, -1-1.3*random.Float64())
		equations := fmt.Sprintf("x' = (%v^2 - (p - %v)^2 - (x - %v)^2)*(x + 1); y' = sin(x) - y", radius, p, x)
		d := diagram(t, equations, square, -1, 1)
		if len(d.Points) != 2 || !d.Complete {
			t.Fatalf("%s: %s, complete: %v", equations, describe(d), d.Complete)
		}
		near(t, "the first fold", d.Points[0].Value, p-radius, 1e-9)
		near(t, "the second fold", d.Points[1].Value, p+radius, 1e-9)
	}
}

func TestASymmetryThatFailsInOneSmallPlaceIsNotUsed(t *testing.T) {
	t.Parallel()
	const bump = "0.5*relu(0.04 - abs(x - 0.37))"
	d := diagram(t, "x' = p - x; y' = p - y + "+bump, square, -1, 1)
	highest := 0.0
	for _, b := range d.Branches {
		for i, x := range b.States {
			near(t, "y", x[1], b.Values[i]+0.5*max(0.04-math.Abs(x[0]-0.37), 0), 1e-8)
			highest = max(highest, x[1]-x[0])
		}
	}
	near(t, "the top of the bump", highest, 0.02, 1e-5)
}

func TestAConservedTotalMayBeTheParameter(t *testing.T) {
	t.Parallel()
	// An infection takes hold once the population exceeds 1/2.
	sys := system(t, "S' = I - 2*S*I; I' = 2*S*I - I", "total = 1", "S = total - 0.1; I = 0.1", "S = [0, 2]; I = [0, 2]")
	d := must(phase.Bifurcations(t.Context(), sys, "total", 0.1, 1.5))(t)
	if describe(d) != "transcritical 0.5" || d.Totals != 1 {
		t.Error(describe(d), d.Totals)
	}
}

// randomNetwork returns one of a few neurons, whose weights and inputs have no symmetry, or that of a ring or a clique.
func randomNetwork(random *rand.Rand) (equations, parameters, initial string) {
	n, kind := 2+random.IntN(3), random.IntN(3)
	draws := make([]float64, n*n+n)
	for i := range draws {
		draws[i] = math.Round(1e3*random.NormFloat64()) / 1e3
	}
	var rows, inputs []string
	for i := range n {
		var row []string
		for j := range n {
			offset := (j - i + n) % n
			row = append(row, fmt.Sprint(draws[[]int{n*i + j, offset, min(offset, 1)}[kind]]+float64(1-min(offset, 1))))
		}
		rows, inputs = append(rows, "["+strings.Join(row, ", ")+"]"), append(inputs, fmt.Sprint(draws[n*n+i*(1-min(kind, 1))]/4))
	}
	equations = []string{"v' = -v + W @ tanh(p*v)", "v' = -v + W @ tanh(p*v) + b", "v' = -v + W @ (2*sigmoid(2*p*v)) + b - 1"}[random.IntN(3)]
	return equations, fmt.Sprintf("p = 1; W = [%s]; b = [%s]", strings.Join(rows, ", "), strings.Join(inputs, ", ")), fmt.Sprintf("v = zeros(%d)", n)
}

func TestBranchesHoldTheEquilibriaThatAreProven(t *testing.T) {
	t.Parallel()
	const seeds = 12
	for seed := range uint64(seeds) {
		equations, parameters, initial := randomNetwork(rand.New(rand.NewPCG(seed, 7)))
		sys := system(t, equations, parameters, initial, "v = [-20, 20]")
		d := must(phase.Bifurcations(t.Context(), sys, "p", 0.1, 3))(t)
		for _, value := range []float64{0.7234, 1.4321, 2.8765} {
			found := must(equilibrium.Find(t.Context(), must(sys.With(model.Define("p", value)))(t), nil))(t)
			attracting := len(slices.DeleteFunc(slices.Clone(found.Points), func(p equilibrium.Point) bool { return !p.Attracts() }))
			if all, stable := countAt(d, value); found.Complete && (int(all) != len(found.Points) || int(stable) != attracting) {
				t.Errorf("seed %d, %s; %s: at %g there are %d equilibria and %d attract, not %g and %g", seed, equations, parameters, value, len(found.Points), attracting, all, stable)
			}
		}
	}
}
