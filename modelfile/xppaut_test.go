package modelfile

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode"
)

// xppExamples is where Debian's xppaut package keeps its examples.
const xppExamples = "/usr/share/doc/xppaut/examples/ode"

var (
	outOfScope = regexp.MustCompile(`(Volterra \w+|Markov processes|maps .*|\(DAEs\)|\(export\)) are not supported`)
	// XPPAUT refuses these too.
	broken     = regexp.MustCompile(`^(clustor|tstar|pHtools_.*)$`)
	stochastic = regexp.MustCompile(`(?im)^wiener|\bran\(`)
	doneLine   = regexp.MustCompile(`(?im)^d(one)?\s*$`)
	outputLine = regexp.MustCompile(`(?im)^(only|set) (.*\\\n)*.*`)
	stepOption = regexp.MustCompile(`(?im)^@.*\bdt=([^\s,]+)`)
)

// withOptions returns a model with a last line of options, set to write all its columns and rows.
func withOptions(text, options string) string {
	return outputLine.ReplaceAllString(doneLine.Split(text, 2)[0], "") + "\n@ maxstor=100000,trans=0,bound=1e9," + options + "\ndone\n"
}

// runXPPAUT returns XPPAUT's rows: the time, the states, and then the aux columns.
func runXPPAUT(t *testing.T, text string) expr.Array {
	dir := writeFiles(t, map[string]string{"m.ode": text})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, "xppaut", "m.ode", "-silent")
	command.Dir = dir
	if err := command.Run(); err != nil {
		t.Fatal(err)
	}
	rows, err := data.Load(filepath.Join(dir, "output.dat"))
	if err != nil || len(rows.Shape) != 2 {
		t.Fatal("XPPAUT does not run it: ", err)
	}
	return rows
}

// runOurs returns the time, the states and the outputs at each multiple of every.
func runOurs(t *testing.T, text string, every float64) (rows [][]float64, states int) {
	s, err := build("m.ode", text)
	if err != nil {
		t.Fatal(err)
	}
	_, err = ode.Solve(t.Context(), rewritten(t, s), &ode.Options{Every: every, OnRow: func(r *ode.Row) error {
		rows = append(rows, slices.Concat([]float64{r.T}, r.State, r.Outputs()))
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	return rows, s.Size()
}

// distance is the largest difference in any of XPPAUT's columns, as a share of the column's size.
// An aux column is compared with the nearest of our outputs.
func distance(theirs expr.Array, ours [][]float64, states int) (worst float64) {
	if len(ours) < theirs.Shape[0] {
		return math.Inf(1)
	}
	between := func(column, ourColumn int) float64 {
		gap, size := 0.0, 1e-3
		for i := range theirs.Shape[0] {
			want := theirs.Data[i*theirs.Shape[1]+column]
			gap, size = max(gap, math.Abs(ours[i][ourColumn]-want)), max(size, math.Abs(want))
		}
		return gap / size
	}
	for column := range theirs.Shape[1] {
		nearest := math.Inf(1)
		if column <= states {
			nearest = between(column, column)
		}
		for other := 1; column > states && other < len(ours[0]); other++ {
			if d := between(column, other); d < nearest {
				nearest = d
			}
		}
		worst = max(worst, nearest)
	}
	return worst
}

// An exception is an example that differs from XPPAUT as it stands. It must agree over its first rows
// once both programs take RK4 steps that are finer by a factor.
type exception struct{ finer, rows int }

var exceptions = map[string]exception{
	// Chaos grows from rounding, or from the two programs' different adaptive steps.
	"doubpend": {1, 1000}, "idoubpend": {1, 1000}, "lorenz": {1, 600}, "lorenz2": {1, 600}, "lor2": {1, 600},
	"geisel": {20, 200}, "itoy": {10, 200}, "toy_ok": {50, 10}, "waterwheel": {10, 400},
	// XPPAUT's default tolerance is loose.
	"elaspen": {20, 1600}, "hhred": {50, 160}, "invpend": {20, 600},
	// XPPAUT reads the past at the start of each step, which is of first order.
	"dde": {1000, 400}, "delay": {100, 400}, "junk": {50, 200}, "myret": {200, 400},
	// XPPAUT steps over a switch, or places an event on a straight line.
	"duck": {200, 400}, "duckx": {200, 400}, "iaf": {20, 400}, "wave": {10, 600}, "wcstim": {100, 100},
}

// TestDebianExamplesAgreeWithXPPAUT compares every row and column, after a trip through YAML.
func TestDebianExamplesAgreeWithXPPAUT(t *testing.T) {
	const tolerance = 1e-3
	outcomes, examples := map[string]int{}, debianExamples(t)
	for name, text := range examples {
		t.Run(name, func(t *testing.T) {
			dt, outcome := stepOf(text), "agree as they stand"
			if e, ok := exceptions[name]; ok {
				text = withOptions(text, fmt.Sprintf("meth=rk4,dt=%v,nout=%d,total=%v", dt/float64(e.finer), e.finer, float64(e.rows)*dt))
				outcome = "agree with finer steps or over a shorter time"
			} else {
				text = withOptions(text, "nout=1")
			}
			ours, states := runOurs(t, text, dt)
			if name == "amari2" { // fconv gives zeros or crashes in XPPAUT 6.11, and amari is the same model without it
				text = withOptions(examples["amari"], "nout=1")
				outcome = "agree with an equivalent file"
			}
			if d := distance(runXPPAUT(t, text), ours, states); !(d < tolerance) {
				t.Fatalf("differs by %.2g of a variable's size", d)
			}
			outcomes[outcome]++
		})
	}
	t.Log(outcomes)
}

// debianExamples returns the deterministic examples that are not refused as out of scope or broken.
func debianExamples(t testing.TB) map[string]string {
	paths, _ := filepath.Glob(filepath.Join(xppExamples, "*.ode"))
	if _, err := exec.LookPath("xppaut"); err != nil || len(paths) == 0 {
		t.Skip("needs Debian's xppaut package")
	}
	texts := map[string]string{}
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		name := strings.TrimSuffix(filepath.Base(path), ".ode")
		switch _, err := Parse(path, content); {
		case err == nil && !stochastic.Match(content):
			texts[name] = string(content)
		case err != nil && !outOfScope.MatchString(err.Error()) && !broken.MatchString(name):
			t.Error(err)
		}
	}
	return texts
}

func stepOf(text string) float64 {
	dt := 0.05
	for _, match := range stepOption.FindAllStringSubmatch(withOptions(text, ""), -1) {
		dt, _ = strconv.ParseFloat(match[1], 64)
	}
	return dt
}

// Each of these habits of published files is run in both programs.
func TestHabitsAgreeWithXPPAUT(t *testing.T) {
	if _, err := exec.LookPath("xppaut"); err != nil {
		t.Skip("needs xppaut")
	}
	const points = "6\n0\n5\n1\n3\n2\n-1\n4\n0\n"
	tables := writeFiles(t, map[string]string{"i": "i" + points, "s": "s" + points})
	t.Chdir(tables)
	for _, text := range []string{
		"v'=1\nw'=0\npar g=1\n!d=2*g\nglobal 1{v-1.01}{g=g/2;w=w+g+d;v=0}\n@ total=3.5",
		"u[0..4]'=0\nu[0..4](0)=[j]\ninit u2=7\nx[3..1]'=[j]\ninit x[2...3]=0.26\nparam u0(0)=-70",
		"par a=1\n!d=7\nnumber n=5\npar b=-3\nx'=shift(a,1)+shift(a,2)/10\naux q=mod(t-7.01,b)\naux r=besselj(1.7,t)+lgamma(t+.1)",
		"x'=1\ny'=1\ninit x=1\ty=2\n  @ total=1\n@ dt=.05,\tt0=3\n# C:\\work\ninit x=5\noption absent.opt",
		"3\nv x=1,y=0\nf r\np a=2\na speed\nu f 2 arg1*arg2\no y\no -f(a,x)-r\no y/10\no y^2\n@ total=5",
		"table steps " + filepath.Join(tables, "i") + "\ntable cubic " + filepath.Join(tables, "s") + "\nx'=0\naux a=steps(t-2.01)\naux b=cubic(t-2.01)\n@ total=9",
	} {
		text += "\n@ bound=1e9\ndone\n"
		ours, states := runOurs(t, text, 0.05)
		if d := distance(runXPPAUT(t, text), ours, states); !(d < 1e-5) {
			t.Errorf("%q differs by %.2g of a variable's size", text, d)
		}
	}
}
