package sweep_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/dynsim/dynsim/examples"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/modelfile"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/sweep"
	"github.com/dynsim/dynsim/sweep/chunks"
)

type (
	axes     = []sweep.Axis
	measures = []sweep.Measure
)

func file(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	must(0, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func system(t *testing.T, text string) *model.System {
	return must(must(modelfile.Read(file(t, "model.yaml", text))).Spec.Build())
}

func run(t *testing.T, text string, study sweep.Study) *sweep.Table {
	t.Helper()
	table, err := sweep.Run(t.Context(), system(t, text), &study)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func near(t *testing.T, table *sweep.Table, column string, tolerance float64, want ...float64) {
	t.Helper()
	got := table.Column(column)
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= tolerance || math.IsNaN(a) && math.IsNaN(b) }) {
		t.Errorf("%s is %v, want %v", column, got, want)
	}
}

const decay = "parameters: {k: 1, rate: 2*k, T: 1}\nequations: {dx/dt: -rate*x}\ninitial: {x: 1}\ntime: T\n"

func TestTheLastAxisChangesFastest(t *testing.T) {
	table := run(t, decay, sweep.Study{Vary: axes{{Name: "k", From: 0.01, To: 1, Count: 3, Log: true}, {Name: "x", From: 2, To: 1, Count: 2}}})
	near(t, table, "k", 0, 0.01, 0.01, 0.1, 0.1, 1, 1)
	near(t, table, "initial:x", 0, 2, 1, 2, 1, 2, 1)
	for i := range 6 {
		if row := table.RawRowView(i); math.Abs(row[2]-row[1]*math.Exp(-2*row[0])) > 1e-8 {
			t.Errorf("row %v", row)
		}
	}
}

func TestValuesThatSetTheTimeOrAShape(t *testing.T) {
	table := run(t, decay, sweep.Study{Vary: axes{{Name: "T", Values: []float64{1, 2}}}})
	near(t, table, "x", 1e-8, math.Exp(-2), math.Exp(-4))

	table = run(t, "parameters: {n: 2, a: 1}\nequations: {dx/dt: a*n + 0*x}\ninitial: {x: zeros(n)}\ntime: 1",
		sweep.Study{Vary: axes{{Name: "a", Values: []float64{1, 10}}, {Name: "n", From: 1, To: 3, Count: 3}}, Measures: measures{{Kind: sweep.Final, Of: "sum(x)"}}})
	near(t, table, "x[1]", 1e-9, math.NaN(), 2, 3, math.NaN(), 20, 30)
	near(t, table, "final:sum(x)", 1e-9, 1, 4, 9, 10, 40, 90)
}

func TestOneElementAndAFamilysParameter(t *testing.T) {
	table := run(t, "model: leaky\nparameters: {I: [1, 2]}\ntime: 100", sweep.Study{Vary: axes{{Name: "R", Values: []float64{1, 3}}, {Name: "I[1]", Values: []float64{5, 7}}}})
	near(t, table, "v[0]", 1e-7, 1, 1, 3, 3)
	near(t, table, "v[1]", 1e-7, 5, 7, 15, 21)
}

func TestSamplesAreUniformAndALatinHypercubeFillsEverySlice(t *testing.T) {
	const n = 1000
	study := sweep.Study{Vary: axes{{Name: "k", From: 0, To: 1}, {Name: "x", From: 1, To: 1000, Log: true}}, Samples: n}
	for _, study.Latin = range []bool{false, true} {
		table := run(t, decay, study)
		k, x := table.Column("k"), table.Column("initial:x")
		for i := range x {
			x[i] = math.Log10(x[i]) / 3
		}
		if r := stat.Correlation(k, x, nil); math.Abs(r) > 4/math.Sqrt(n) {
			t.Errorf("the axes have a correlation of %g", r)
		}
		for _, values := range [][]float64{k, x} {
			slices.Sort(values)
			for i, value := range values {
				if study.Latin && int(value*n) != i || math.Abs(value-float64(i)/n) > 2/math.Sqrt(n) { // Kolmogorov's bound
					t.Fatalf("latin %v: value %d is %g", study.Latin, i, value)
				}
			}
		}
	}
	if floats.Equal(run(t, decay, study).Column("k"), run(t, decay+"seed: 1", study).Column("k")) {
		t.Error("the seed changes nothing")
	}
}

func TestRepeatsHaveTheVarianceOfTheirNoise(t *testing.T) {
	const n = 4000
	x := run(t, "parameters: {s: 0}\nequations: {dx/dt: -x}\nnoise: {x: s}\ntime: 5\nsolver: {dt: 0.01}",
		sweep.Study{Vary: axes{{Name: "s", Values: []float64{1, 2}}}, Repeats: n}).Column("x")
	if a, b := stat.Variance(x[:n], nil), stat.Variance(x[n:], nil); math.Abs(a/0.5-1) > 0.1 || math.Abs(b/2-1) > 0.1 {
		t.Errorf("the variances are %g and %g, want s²/2", a, b)
	}
}

func TestMeasuresBeginAfterTheTransient(t *testing.T) {
	table := run(t, "parameters: {k: 1}\nequations: {dx/dt: -k*x}\ninitial: {x: 1}\ntime: [1, 4]", sweep.Study{
		Vary: axes{{Name: "k", Values: []float64{1, 2}}}, Transient: 1,
		Measures: measures{{Kind: sweep.Max, Of: "x"}, {Kind: sweep.Final, Of: "k*t"}, {Kind: sweep.Min, Of: "x"}, {Kind: sweep.Mean, Of: "k*x"}, {Kind: sweep.Exponent}},
	})
	near(t, table, "max:x", 1e-8, math.Exp(-1), math.Exp(-2))
	near(t, table, "min:x", 1e-8, math.Exp(-3), math.Exp(-6))
	near(t, table, "mean:k*x", 1e-8, (math.Exp(-1)-math.Exp(-3))/2, (math.Exp(-2)-math.Exp(-6))/2)
	near(t, table, "final:k*t", 0, 4, 8)
	near(t, table, "exponent", 1e-8, -1, -2)

	table = run(t, "parameters: {I: 1}\nequations: {dv/dt: I}\nevents: [{name: spike, when: v > 1, set: {v: 0}}]\ntime: 10.1",
		sweep.Study{Vary: axes{{Name: "I", From: 0, To: 4, Count: 5}}, Transient: 5.1, Measures: measures{{Kind: sweep.Count, Of: "spike"}}})
	near(t, table, "count:spike", 0, 0, 5, 10, 15, 20)
}

func example(name string) string {
	all := examples.All()
	return all[slices.IndexFunc(all, func(e examples.Example) bool { return e.Name == name })].Text
}

func TestLorenzExponent(t *testing.T) {
	table := run(t, strings.Replace(example("lorenz"), "time: 50", "time: 3000\nsolver: {dt: 0.01}", 1),
		sweep.Study{Vary: axes{{Name: "rho", Values: []float64{0.5, 28}}}, Transient: 50, Measures: measures{{Kind: sweep.Exponent}}})
	near(t, table, "exponent", 0.02, (math.Sqrt(81+40*0.5)-11)/2, 0.906) // the origin's eigenvalue, and the published value
}

func TestHopfieldRecallFallsOffPastItsCapacity(t *testing.T) {
	recall := run(t, strings.Replace(example("hopfield-capacity"), "n: 1000", "n: 500", 1), sweep.Study{
		Vary: axes{{Name: "load", Values: []float64{0.1, 0.24}}}, Repeats: 8, NoStates: true, Measures: measures{{Kind: sweep.Final, Of: "recall"}},
	}).Column("final:recall")
	if below, above := stat.Mean(recall[:8], nil), stat.Mean(recall[8:], nil); below < 0.97 || above > 0.7 {
		t.Errorf("recall is %g below the capacity, and %g above", below, above)
	}
}

func TestAFailedRunIsMarkedAndTheOthersGoOn(t *testing.T) {
	table := run(t, "equations: {dx/dt: x^2}\nevents: [{name: calm, when: x > -0.5, stop: true}]\ntime: 2", sweep.Study{Starts: mat.NewDense(3, 1, []float64{0.25, 1, -1})})
	near(t, table, "x", 1e-7, 0.5, math.NaN(), -0.5)
	near(t, table, "t", 1e-3, 2, 1, 1)
	near(t, table, "status", 0, float64(sweep.OK), float64(sweep.Failed(ode.BlowUp)), float64(sweep.Stopped))
}

func TestRowsDependNeitherOnChunksNorOnCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	const network = "parameters: {n: 9, g: 1, W: 'normal(n, n)'}\nequations: {dv/dt: -v + g*W @ tanh(v)}\ninitial: {v: uniform(n)}\ntime: 3\n"
	random := rand.New(rand.NewPCG(3, 4))
	for _, text := range []string{network, network + "noise: {v: 0.1}\nsolver: {dt: 0.05}"} {
		study := sweep.Study{
			Vary: axes{{Name: "n", Values: []float64{3, 9}}, {Name: "g", From: 0, To: 2}}, Samples: 20, Repeats: 2,
			Measures: measures{{Kind: sweep.Mean, Of: "sum(v^2)"}, {Kind: sweep.Exponent}},
		}
		runtime.GOMAXPROCS(1)
		want := run(t, text, study).RawMatrix().Data
		runtime.GOMAXPROCS(5)
		work := must(sweep.NewPlan(system(t, text), &study)).Work()
		got := make([]float64, len(want))
		for first := 0; first < work.Rows; {
			end := min(first+1+random.IntN(50), work.Rows)
			must(0, work.Compute(t.Context(), first, got[first*work.Width:end*work.Width]))
			first = end
		}
		if !floats.Same(got, want) {
			t.Errorf("the rows differ for\n%s", text)
		}
	}
}

func TestFaultyStudiesAreRefused(t *testing.T) {
	k := sweep.Axis{Name: "k", From: 1, To: 2, Count: 1 << 21}
	for words, study := range map[string]sweep.Study{
		`"rate"`:             {Vary: axes{{Name: "rat", Values: []float64{1}}}},
		"varied twice":       {Vary: axes{{Name: "k", Values: []float64{1}}, k}},
		"cannot reach 0":     {Vary: axes{{Name: "k", To: 1, Count: 2, Log: true}}},
		"limit":              {Vary: axes{k}, Repeats: 1 << 21},
		"nothing to sample":  {Samples: 5},
		"no x[3]":            {Vary: axes{{Name: "x[3]", Values: []float64{1}}}},
		"a start has 2":      {Starts: mat.NewDense(1, 2, nil)},
		"whole numbers":      {Vary: axes{{Name: "seed", From: 0, To: 10, Count: 4}}},
		"applies to repeats": {Redraw: true},
		"has no rows":        {Starts: &mat.Dense{}},
		"periodic drive":     {Measures: measures{{Kind: sweep.Locking, Of: "x"}}},
		"no events":          {Measures: measures{{Kind: sweep.Count}}},
		"mean:EXPR":          {Measures: measures{{Kind: "average", Of: "x"}}},
		"length of a run":    {Measures: measures{{Kind: sweep.Max, Of: "x"}}, Transient: 1},
	} {
		_, err := sweep.NewPlan(system(t, decay), &study)
		if _, ok := errors.AsType[*expr.Error](err); !ok || !strings.Contains(err.Error(), words) {
			t.Errorf("want %q, got %v", words, err)
		}
	}
}

func TestStartsAsUsersSaveThem(t *testing.T) {
	sys := system(t, "equations: {dv/dt: w, dw/dt: -v}\ntime: 1")
	for _, text := range []string{"1,2\n3,4\n", "v;w\n1;2\n\n3;4", "t,W,V\n0,2,1\n0,4,3\n", "first second\n1 2\n3 4\n"} {
		if got := must(sweep.LoadStarts(file(t, "starts.csv", text), sys)); !mat.Equal(got, mat.NewDense(2, 2, []float64{1, 2, 3, 4})) {
			t.Errorf("%q gives %v", text, got)
		}
	}
	for text, words := range map[string]string{"1,2,3\n4,5,6": "a start has 3", "w,u\n1,2": "names w but not v"} {
		if _, err := sweep.LoadStarts(file(t, "starts.csv", text), sys); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%q: want %q, got %v", text, words, err)
		}
	}
}

func TestAStoreNoticesChangedData(t *testing.T) {
	path := file(t, "model.yaml", "parameters: {k: load(\"k.csv\")}\nequations: {dx/dt: k}\ntime: 1")
	open := func(k string) (*chunks.Store, error) {
		must(0, os.WriteFile(filepath.Join(filepath.Dir(path), "k.csv"), []byte(k), 0o666))
		return must(sweep.NewPlan(must(must(modelfile.Read(path)).Spec.Build()), nil)).Open(path, nil)
	}
	store := must(open("1"))
	must(0, store.Compute(t.Context(), chunks.Shard{}))
	store.Close()
	must(open("1.0\n")).Close()
	if _, err := open("2"); !errors.Is(err, chunks.ErrOtherStudy) {
		t.Errorf("got %v", err)
	}
}

func TestASummaryPoolsTheRunsOfACell(t *testing.T) {
	plan := must(sweep.NewPlan(system(t, "parameters: {a: 0, b: 0, c: 0}\nequations: {dx/dt: a + b + c}\ntime: 1"), &sweep.Study{
		Vary: axes{{Name: "a", From: 2, To: 1, Count: 2}, {Name: "b", Values: []float64{30, 10}}, {Name: "c", Values: []float64{-5, 5}}},
	}))
	summary := plan.NewSummary()
	must(0, plan.Work().Stream(t.Context(), func(first int, rows []float64) error { summary.Add(first, rows); return nil }))
	for i, want := range []float64{11, 12, 31, 32} {
		if c := summary.Quantities[0].Cells[i]; c.Count != 2 || math.Abs(c.Mean()-want)+math.Abs(c.Max-c.Min-10) > 1e-9 {
			t.Errorf("cell %d is %+v, want a mean of %g", i, c, want)
		}
	}
}

func TestEachSeedOrRedrawnRepeatHasItsOwnWeights(t *testing.T) {
	const text = "parameters: {g: 1, W: normal(3)}\nequations: {dx/dt: g*W + 0*x}\ninitial: {x: zeros(3)}\ntime: 1\n"
	weight := func(seed int) float64 { return system(t, fmt.Sprint(text, "seed: ", seed)).Lookup("W").Data[2] }
	table := run(t, text, sweep.Study{Vary: axes{{Name: "W[0]", Values: []float64{5}}, {Name: "seed", From: 7, To: 9, Count: 3}}})
	near(t, table, "seed", 0, 7, 8, 9)
	near(t, table, "x[2]", 1e-12, weight(7), weight(8), weight(9))

	table = run(t, text+"seed: 4", sweep.Study{Vary: axes{{Name: "g", Values: []float64{1, 2}}}, Repeats: 2, Redraw: true})
	near(t, table, "x[2]", 1e-12, weight(4), weight(1_000_004), 2*weight(4), 2*weight(1_000_004))
}

func TestAPlanKeepsItsOwnStudy(t *testing.T) {
	study := sweep.Study{Vary: axes{{Name: "k", Values: []float64{0}}}, Starts: mat.NewDense(1, 1, []float64{3})}
	work := must(sweep.NewPlan(system(t, decay), &study)).Work()
	study.Vary[0].Values[0] = 1
	study.Starts.Zero()
	row := make([]float64, work.Width)
	if err := work.Compute(t.Context(), 0, row); err != nil || row[2] != 3 {
		t.Errorf("got %v, %v", row, err)
	}
	if err := work.Compute(t.Context(), 1, row); err == nil {
		t.Error("a row past the last is computed")
	}
}

func TestAGoFunctionIsSwept(t *testing.T) {
	rate := func(dxdt []float64, _ float64, x, p []float64) { dxdt[0], dxdt[1] = -p[0]*x[1], p[0]*x[0] }
	sys := must(model.FuncSpec{Rate: rate, Initial: []float64{1, 0}, Parameters: model.Defs("omega: 1"), Autonomous: true, Time: 40}.Build())
	table := must(sweep.Run(t.Context(), sys, &sweep.Study{
		Vary:     axes{{Name: "omega", Values: []float64{1, 2}}, {Name: "x[0]", Values: []float64{3}}},
		Measures: measures{{Kind: sweep.Period, Of: "x[0]"}, {Kind: sweep.Max, Of: "abs(x[1])"}},
	}))
	near(t, table, "period:x[0]", 1e-6, 2*math.Pi, math.Pi)
	near(t, table, "max:abs(x[1])", 1e-6, 3, 3)
}

func TestStatusesKeepTheirStoredNumbersAndWords(t *testing.T) {
	statuses := []sweep.Status{sweep.OK, sweep.Stopped}
	for _, cause := range []ode.Cause{ode.BlowUp, ode.NotANumber, ode.VanishingStep, ode.NoProgress, ode.PileUp} {
		statuses = append(statuses, sweep.Failed(cause))
	}
	const want = "[0 1 2 3 4 5 6] [ok stopped blow-up not-a-number vanishing-step no-progress pile-up]"
	if got := fmt.Sprintf("%d %[1]v", statuses); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSkippedRestsChangeNoResult(t *testing.T) {
	const network = "model: art\nparameters: {patterns: 'uniform(6, 9) > 0.5'}\n"
	study := sweep.Study{Vary: axes{{Name: "seed", Values: []float64{1, 2}}, {Name: "vigilance", Values: []float64{0.3, 0.6, 0.9}}}, Measures: measures{{Kind: sweep.Final, Of: "committed"}}}
	skipped, integrated := run(t, network, study), run(t, network+"options: {rest: integrate}", study)
	if gap := floats.Distance(skipped.RawMatrix().Data, integrated.RawMatrix().Data, math.Inf(1)); !(gap < 1e-5) {
		t.Errorf("the tables differ by %g", gap)
	}
}
