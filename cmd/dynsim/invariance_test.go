package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// TestAnswersDoNotDependOnTheSpelling gives each command each model, written plainly and in one other way.
// DYNSIM_SEEDS=N, or FROM:TO, runs more seeds. Any 8 in a row try every way with every command and model.
func TestAnswersDoNotDependOnTheSpelling(t *testing.T) {
	from, to := seeds()
	for m := range len(textbook) + 1 {
		for c, q := range questions {
			var plain []finding
			for seed := from; seed < to; seed++ {
				p := randomNetwork(rand.New(rand.NewPCG(uint64(seed), 0)))
				if m < len(textbook) {
					p = textbook[m]
				} else {
					plain = nil
				}
				if q.planar && len(p.states) != 2 {
					continue
				}
				way := respellings[(seed+m+c)%len(respellings)]
				t.Run(fmt.Sprintf("%s/%s/%s/%d", q.command, p.name, way.name, seed), func(t *testing.T) {
					if plain == nil {
						plain = q.ask(t, p, spelling{}.completed(p))
					}
					other := way.draw(p, rand.New(rand.NewPCG(uint64(seed), uint64(1+m)))).completed(p)
					if missing, extra := unpaired(plain, q.ask(t, p, other), other); len(missing)+len(extra) > 0 {
						t.Errorf("the answer lacks %v, and has %v instead, for\n%s\n%s\nin place of\n%s",
							missing, extra, q.line(p, other), other.file(p), spelling{}.completed(p).file(p))
					}
				})
			}
		}
	}
}

func seeds() (from, to int) {
	text := cmp.Or(os.Getenv("DYNSIM_SEEDS"), "1")
	if _, err := fmt.Sscanf(text, "%d:%d", &from, &to); err != nil {
		return 0, must(strconv.Atoi(text))
	}
	return from, to
}

// A finding is one part of an answer, in the problem's own units. States are in widths of its region.
type finding struct {
	words     string
	numbers   []float64
	tolerance float64
	ofRegion  bool // whether it is a fact about the region, which another region need not share
}

func (f finding) String() string { return fmt.Sprintf("{%s %.7g}", f.words, f.numbers) }

func (f finding) matches(g finding) bool {
	return f.words == g.words && slices.EqualFunc(f.numbers, g.numbers, func(a, b float64) bool {
		return math.Abs(a-b) <= f.tolerance*max(1, math.Abs(a)) || math.IsNaN(a) && math.IsNaN(b)
	})
}

func unpaired(want, got []finding, s spelling) (missing, extra []finding) {
	incomparable := func(f finding) bool { return f.ofRegion && (s.noRegion || s.margin > 0) }
	extra = slices.DeleteFunc(got, incomparable)
	for _, f := range want {
		if i := slices.IndexFunc(extra, f.matches); i >= 0 {
			extra = slices.Delete(extra, i, i+1)
		} else if !incomparable(f) {
			missing = append(missing, f)
		}
	}
	return missing, extra
}

// An answer holds what is compared of any command's JSON.
type answer struct {
	problem
	spelling
	outcome outcome

	Final                       map[string]any
	Complete, Decreases, Proven bool
	Global                      struct{ Proven bool }
	Exponents                   []float64
	Diverged, Undecided         float64
	Equilibria, Attractors      []item
	Regions, Cycles, Points     []item
	CyclePoints                 []item `json:"cycle_points"`
}

type item struct {
	State, Equilibrium      map[string]any
	Kind, Stability, Type   string
	Criticality             string
	Stable, Proven          bool
	Eigenvalues             [][2]float64
	Period, Value, Fraction float64
}

// The tolerances of what is solved for, and of what is estimated from a sample or a finite run.
const solved, estimated = 1e-4, 0.03

func (a *answer) point(state map[string]any) (x []float64) {
	for i, v := range a.states {
		value := state[a.stateName(a.problem, i)]
		if a.packed {
			value = state["u"].([]any)[i]
		}
		x = append(x, (value.(float64)-a.origin[i])/a.scale[i]/(v.high-v.low))
	}
	return x
}

func (a *answer) equilibria() (found []finding) {
	for _, e := range a.Equilibria {
		numbers := a.point(e.State)
		for _, value := range e.Eigenvalues {
			numbers = append(numbers, value[0]/a.clock, math.Abs(value[1])/a.clock)
		}
		found = append(found, finding{words: e.Stability + " " + e.Kind, numbers: numbers, tolerance: solved})
	}
	return found
}

type question struct {
	command  string
	planar   bool // whether it is asked only of two states
	flags    func(problem, spelling) []string
	findings func(*answer) []finding
}

func (q question) line(p problem, s spelling) string {
	if q.flags == nil {
		return q.command
	}
	return q.command + " " + strings.Join(q.flags(p, s), " ")
}

func (q question) ask(t *testing.T, p problem, s spelling) []finding {
	a := &answer{problem: p, spelling: s, outcome: onModel(t, s.file(p), q.line(p, s)+" --json --no-plots")}
	if a.outcome.status != 0 {
		t.Fatalf("exit status %d: %s%s", a.outcome.status, a.outcome.stderr, s.file(p))
	}
	a.outcome.decode(a)
	return q.findings(a)
}

var questions = []question{
	{command: "simulate", findings: func(a *answer) []finding {
		return []finding{{words: "final", numbers: a.point(a.Final), tolerance: solved}}
	}},
	{command: "equilibria", findings: func(a *answer) []finding {
		return append(a.equilibria(), finding{words: fmt.Sprint("complete: ", a.Complete), ofRegion: true})
	}},
	{command: "lyapunov", findings: func(a *answer) []finding {
		found := []finding{{words: fmt.Sprint("decreases: ", a.Decreases, ", proven: ", a.Proven)}, {words: fmt.Sprint("globally stable: ", a.Global.Proven)}}
		for _, r := range a.Regions {
			found = append(found, finding{words: fmt.Sprint("region, proven: ", r.Proven), numbers: a.point(r.Equilibrium), tolerance: solved})
		}
		return found
	}},
	{command: "exponents", findings: func(a *answer) []finding {
		f := finding{words: "exponents", tolerance: estimated}
		for _, exponent := range a.Exponents {
			f.numbers = append(f.numbers, exponent/a.clock)
		}
		if a.chaotic {
			f.tolerance *= 2
		} else if fastest := math.Abs(slices.Min(f.numbers)); fastest < 1 {
			f.tolerance *= fastest
		}
		return []finding{f}
	}},
	{command: "attractors", flags: func(_ problem, s spelling) []string {
		if s.margin > 0 { // where a small basin needs the default number of starts
			return nil
		}
		return []string{"--starts", "4000"}
	}, findings: func(a *answer) []finding {
		found := []finding{{words: "diverged and undecided", numbers: []float64{a.Diverged, a.Undecided}, tolerance: estimated, ofRegion: true}}
		for _, at := range a.Attractors {
			f := finding{words: at.Kind, numbers: []float64{at.Period * a.clock}, tolerance: solved}
			if at.Kind == "fixed point" {
				f.numbers = a.point(at.State)
			}
			found = append(found, f, finding{words: "share of " + at.Kind, numbers: []float64{at.Fraction}, tolerance: 2 * estimated, ofRegion: true})
		}
		return found
	}},
	{command: "phase", planar: true, findings: func(a *answer) []finding {
		found := a.equilibria()
		for _, c := range a.Cycles {
			found = append(found, finding{words: fmt.Sprint("cycle, stable: ", c.Stable), numbers: []float64{c.Period * a.clock}, tolerance: solved})
		}
		return found
	}},
	{command: "bifurcations", flags: func(p problem, _ spelling) []string {
		return []string{"--vary", fmt.Sprintf("p=%g:%g", p.parameter[1], p.parameter[2])}
	}, findings: func(a *answer) (found []finding) {
		for _, p := range slices.Concat(a.Points, a.CyclePoints) {
			found = append(found, finding{words: p.Type + " " + p.Criticality, numbers: []float64{p.Value}, tolerance: solved})
		}
		return found
	}},
	{command: "sweep", flags: func(p problem, s spelling) []string {
		flags := []string{"--vary", fmt.Sprintf("p=%g:%g:4", p.parameter[0], p.parameter[2]), "--transient", fmt.Sprint(p.end / s.clock / 4)}
		for _, measure := range sweptMeasures(p) {
			flags = append(flags, "--measure", measure)
		}
		return flags
	}, findings: func(a *answer) (found []finding) {
		for i, measure := range sweptMeasures(a.problem) {
			f := finding{words: measure, numbers: a.outcome.column("sweep.csv", measure), tolerance: solved}
			if i == 0 {
				floats.Scale(a.clock, f.numbers)
			}
			found = append(found, f)
		}
		return found
	}},
}

func sweptMeasures(p problem) []string {
	v := p.states[0]
	return []string{"period:" + v.name, "mean:" + v.name, "max:" + v.name, "std:" + v.name, fmt.Sprintf("mean:%s>%g", v.name, v.low+0.55*(v.high-v.low))}
}
