package main

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dynsim/dynsim/internal/fixture/cases"
)

func checkEquilibria(t *testing.T, c cases.Case) {
	if c.Expect.Equilibria == nil {
		return
	}
	type point struct {
		State     cases.State
		Stability string
	}
	var got struct{ Equilibria []point }
	onCase(t, c, "equilibria").exits(0).decode(&got)
	for _, want := range c.Expect.Equilibria {
		if len(got.Equilibria) != len(c.Expect.Equilibria) || !slices.ContainsFunc(got.Equilibria, func(p point) bool {
			return p.Stability == want.Type && maps.EqualFunc(p.State, want.State, c.Tolerance["equilibria"].Near)
		}) {
			t.Errorf("got %v, want %v among %d", got, want, len(c.Expect.Equilibria))
		}
	}
}

func checkDirectMethod(t *testing.T, c cases.Case) {
	if c.Expect.Energy == "" || c.Expect.Box == nil {
		return
	}
	var got struct{ Decreases, Conserved bool }
	o := onCase(t, c, "lyapunov --no-regions --boxes 2000", field{"energy", c.Expect.Energy})
	if o.decode(&got); got.Decreases != c.Expect.EnergyDecreases || got.Conserved != c.Expect.EnergyConserved || (o.status == 0) != got.Decreases {
		t.Errorf("got %+v with status %d", got, o.status)
	}
}

const twoMemories = "model: hopfield\nparameters: {W: [[0, 1], [1, 0]], gain: 2}\ninitial: {v: [1, 0.5]}\n"

func TestEquilibriaAreListedAndDrawn(t *testing.T) {
	o := onModel(t, twoMemories, "equilibria --format svg").exits(0).prints("3 equilibria, proven to be all", "derived", "stable node", "0.957504")
	if rows := strings.Count(o.file("equilibria.csv"), "\n"); rows != 4 || !strings.Contains(o.file("equilibria.svg"), "saddle") {
		t.Errorf("the table has %d rows, or the picture no saddle", rows)
	}
	onModel(t, twoMemories, "equilibria --near --no-plots").exits(0).prints("there may be others", "0.957504")
	onModel(t, twoMemories, "equilibria --boxes 1 --no-plots").exits(0, "may be incomplete").prints("3 equilibria, not proven")
	onModel(t, "equations: {x': x^2 - 1}", "equilibria --no-plots").exits(0, "dynsim chose")
	onModel(t, "equations: {x': 1}\ninitial: {x: zeros(300)}", "equilibria --near").exits(1, "no equilibrium was found")
}

func TestFixedAndSlowPointsComeFromAFileOfStarts(t *testing.T) {
	const ghost = "equations: {v': '-v + 2*tanh(v) + [0.6, 0, 2, 2]'}\ninitial: {v: zeros(4)}\n"
	from := func(rows string) string {
		path := filepath.Join(t.TempDir(), "starts.csv")
		if err := os.WriteFile(path, []byte(rows), 0o600); err != nil {
			t.Fatal(err)
		}
		return "equilibria --format svg --from " + path
	}
	o := onModel(t, ghost, from("-1,2,4,4\n-1,-2,4,4\n")).exits(0).prints("3 equilibria, proven", "2 with 0, 1 with 1", "slow point", "speed 0.067")
	o.contains(o.file("slow-points.csv"), []string{"speed", "-0.8813"}).contains(o.file("equilibria.svg"), []string{"slow point", "1 unstable", "runs"})
	onModel(t, ghost, from("1,2,3\n")).exits(2, "one state in each row")
}

func TestLyapunovGivesEachVerdict(t *testing.T) {
	o := onModel(t, twoMemories, "lyapunov --format svg").exits(0).prints("proven never to rise", "yes  W is symmetric", "NO   the gain", "energy < ")
	o.contains(o.file("lyapunov.svg"), []string{"contours of V", "proven to be attracted"})
	o = onModel(t, twoMemories+"energy: sum(v^2)", "lyapunov --format svg").exits(3).prints("RISES")
	o.contains(o.file("lyapunov.svg"), []string{"V rises", "counterexample"})
	onModel(t, "equations: {x': 1}\nenergy: floor(x)", "lyapunov").exits(0).prints("not proven")
	onModel(t, decay, "lyapunov").exits(0).prints("no energy", "every start")
}

func TestExponentsAreTabulatedAndDrawn(t *testing.T) {
	var got struct {
		Exponents, Errors []float64
		Dimension         *float64
		Time              float64
	}
	const cycle = "equations:\n  x': x - y - x*(x^2 + y^2)\n  y': x + y - y*(x^2 + y^2)\ninitial: {x: 1}"
	o := onModel(t, cycle, "exponents --count 1 --time 200 --json --format svg").exits(0)
	if o.decode(&got); len(got.Errors) != 1 || math.Abs(got.Exponents[0]) > 1e-4 || got.Dimension != nil || got.Time != 200 {
		t.Errorf("got %+v", got)
	}
	o.contains(o.file("exponents.csv"), []string{"t,exponent 1"}).contains(o.file("exponents.svg"), []string{"exponent 1"})
	onModel(t, decay, "exponents --no-plots").exits(0).prints("-0.5000", "came to rest")
}

func TestStabilityStudiesSayWhatTheyNeed(t *testing.T) {
	for _, command := range []string{"equilibria", "lyapunov", "exponents"} {
		onModel(t, decay+"noise: {x: 1}", command).exits(2, "noise-free")
		if command != "exponents" {
			onModel(t, "equations: {x': sin(t) - x}", command).exits(2, "autonomous")
		}
	}
}

func TestEigenvaluesEndInDotsOnlyIfSomeAreLeftOut(t *testing.T) {
	const foci = "parameters: {w: %s}\nequations: {dx/dt: -w*x - w*y, dy/dt: w*x - w*y}\ninitial: {x: 0*w, y: 0*w}"
	onModel(t, fmt.Sprintf(foci, "[1, 2, 3, 4, 5, 6]"), "equilibria --near --no-plots").exits(0).prints("-6 ± 6i\n")
	onModel(t, fmt.Sprintf(foci, "[1, 2, 3, 4, 5, 6, 7]"), "equilibria --near --no-plots").exits(0).prints("-6 ± 6i, ...\n")
}
