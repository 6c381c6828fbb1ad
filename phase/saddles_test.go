package phase_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase"
)

// eight draws every run to the level m of the energy of a double well. The level 0 is two homoclinic loops.
const eight = "H = y^2/2 - x^2/2 + x^4/4; x' = y; y' = x - x^3 - y*(H - m)"

func TestSaddleConnectionsAreNoCyclesOrChaos(t *testing.T) {
	t.Parallel()
	const mayLeonard = "x' = x*(1 - x - a*y - b*z); y' = y*(1 - b*x - y - a*z); z' = z*(1 - a*x - b*y - z)"
	for name, sys := range map[string]*model.System{
		"May-Leonard":            system(t, mayLeonard, "a = 0.8; b = 1.3", "x = 0.5; y = 0.3; z = 0.1"),
		"three lines of saddles": system(t, "m = -(x*y + y*z + z*x)/(x + y + z)/2; x' = x*(y - 1.5*z - m); y' = y*(z - 1.5*x - m); z' = z*(x - 1.5*y - m)", "", "x = 0.5; y = 0.3; z = 0.1"),
		"homoclinic":             system(t, eight, "m = 0", "x = 0.5"),
		"with a follower":        system(t, eight+"; z' = x - z", "m = 0", "x = 0.5"),
		"four saddles":           system(t, "x' = -sin(x)*(0.1*cos(x) + cos(y)); y' = sin(y)*(cos(x) - 0.1*cos(y))", "", "x = 1; y = 1"),
	} {
		flow := compile(t, sys)
		starts := phase.List{sys.Initial(), sys.Initial(), sys.Initial()}
		starts[1][0], starts[2][0] = 0.7, 0.9
		b := must(flow.Basins(t.Context(), starts))(t)
		if b.Undecided != 1 || !strings.Contains(strings.Join(b.Doubts, " "), "heteroclinic") {
			t.Errorf("%s: %d attractors; %g is undecided, as %q", name, len(b.Attractors), b.Undecided, b.Doubts)
		}
	}
}

func TestCyclesThatPassCloseToSaddles(t *testing.T) {
	t.Parallel()
	b := fromInitial(t, system(t, eight, "m = -1e-6", "x = 0.5"))
	requireKinds(t, b, phase.LimitCycle)
	// The cycle is the level H = m, whose period is the elliptic integral π√2 / AGM(√(1 - s), √(1 + s)) with s = √(1 + 4m).
	near(t, "the period", b.Attractors[0].Period, 16.5881092213, 1e-6)
	// Its period is so sensitive that two refinements differ in the fifth digit.
	if cycles := portrait(t, system(t, eight, "m = -1e-6", "", square), 0, 1).Cycles; len(cycles) != 2 {
		t.Errorf("the portrait has %d cycles, want one in each lobe", len(cycles))
	}

	// The prey of Rosenzweig and MacArthur's model all but dies out in each turn.
	b = fromInitial(t, system(t, "x' = x*(1 - x/30) - x*y/(1 + x); y' = y*(x/(1 + x) - 0.3)", "", "x = 1; y = 1"))
	requireKinds(t, b, phase.LimitCycle)
	if low := slices.Min(b.Attractors[0].Orbit.Column(0)); !(low > 0 && low < 1e-20) {
		t.Errorf("the prey falls to %g", low)
	}
}
