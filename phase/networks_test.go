package phase_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dynsim/dynsim/phase"
)

func TestATypedMemoryIsNamedAndHasSpectraOnRequest(t *testing.T) {
	t.Parallel()
	sys := system(t, "v' = -v + W @ tanh(8*v)", "n = 120; X = sign(normal(3, n)); W = X.T @ X/n", "v = zeros(n)")
	flow := compile(t, sys)
	b := must(flow.Basins(t.Context(), phase.Random{Count: 200}))(t)
	var names []string
	for _, a := range b.Attractors {
		if names = append(names, a.Name); a.Equilibrium.Eigenvalues != nil {
			t.Errorf("%s has a spectrum unasked", a.Name)
		}
	}
	want := []string{"pattern 0", "pattern 1", "pattern 2", "reverse of 0", "reverse of 1", "reverse of 2"}
	if len(names) < 7 || !slices.Equal(names[:6], want) || !strings.HasPrefix(names[6], "mixture ") || b.Undecided > 0 {
		t.Fatalf("the names are %q, and %g is undecided", names, b.Undecided)
	}
	must(0, flow.Spectra(t.Context(), b.Attractors))(t)
	for _, a := range b.Attractors { // runs alone have judged them stable
		if leading := real(a.Equilibrium.Eigenvalues[0]); leading >= 0 {
			t.Errorf("%s has the eigenvalue %g", a.Name, leading)
		}
	}
}

func TestALargeSaddleIsNoAttractor(t *testing.T) {
	t.Parallel()
	// One direction in a hundred grows, slowly, and the start has no part along it.
	b := fromInitial(t, system(t, "v' = rate*v - v^3", "rate = if(arange(100) == 7, 0.05, -1)", "v = arange(100) != 7"))
	if len(b.Attractors) > 0 || !strings.Contains(strings.Join(b.Doubts, " "), "saddle") {
		t.Errorf("%d attractors, and the doubts %q", len(b.Attractors), b.Doubts)
	}
}

func TestChaosOfManyDimensionsIsOneAttractor(t *testing.T) {
	t.Parallel()
	b := fromRandom(t, system(t, "x' = (roll(x, -1) - roll(x, 2))*roll(x, 1) - x + 8", "", "x = zeros(40)", "x = [-5, 10]"), 40)
	requireKinds(t, b, phase.Chaotic)
	near(t, "the fraction", b.Attractors[0].Fraction, 1, 0)
	near(t, "the exponent", b.Attractors[0].Exponent, math.Ln2/0.42, 0.15) // errors double in 2.1 days, of which a unit has 5
}

func TestBadStartsAreErrors(t *testing.T) {
	t.Parallel()
	flow := compile(t, system(t, "x' = -x; y' = -y"))
	short := flow.Random()
	short.Region.Min = []float64{0}
	for _, starts := range []phase.Starts{nil, phase.List{}, phase.List{{1}}, phase.List{{1, math.NaN()}}, phase.Grid{}, phase.Random{}, short} {
		if _, err := flow.Basins(t.Context(), starts); err == nil {
			t.Errorf("%v is accepted", starts)
		}
	}
}
