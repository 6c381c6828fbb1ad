package art

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/fixture/cases"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

var sequences = flag.Int("sequences", 12, "how many random sequences of each kind to try")

func rows(all ...[]float64) *mat.Dense {
	return mat.NewDense(len(all), len(all[0]), slices.Concat(all...))
}

func runWith(t *testing.T, n Network, solver model.Solver) *Result {
	t.Helper()
	system, err := n.Build()
	if err != nil {
		t.Fatal(err)
	}
	r, err := Run(t.Context(), system, &ode.Options{Settings: ode.Settings{Solver: solver}})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func run(t *testing.T, n Network) *Result {
	t.Helper()
	return runWith(t, n, model.Solver{})
}

func sameRows(a, b [][]float64, within float64) bool {
	return slices.EqualFunc(a, b, func(a, b []float64) bool { return floats.EqualApprox(a, b, within) })
}

func TestReferenceSequences(t *testing.T) {
	ways := map[string]struct {
		Family
		model.Solver
	}{
		"default":  {},
		"in full":  {Family: Family{Rest: Integrate}},
		"discrete": {Family: Family{Algorithm: Discrete}},
		"adaptive": {Solver: model.Solver{Method: "dopri5"}},
	}
	for _, c := range cases.ARTs() {
		var want []Response
		for k, category := range c.Categories {
			want = append(want, Response{category, c.Resets[k]})
		}
		for name, way := range ways {
			t.Run(c.Name+"/"+name, func(t *testing.T) {
				t.Parallel()
				r := runWith(t, Network{Family: way.Family, Patterns: rows(c.Patterns...), Vigilance: c.Vigilance, Beta: c.Beta, Nodes: c.Nodes}, way.Solver)
				if !slices.Equal(r.Responses, want) || !sameRows(r.Templates, c.Templates, 1e-6) {
					t.Errorf("got %v and %v, want %v and %v", r.Responses, r.Templates, want, c.Templates)
				}
			})
		}
	}
}

// A sequence is a random task in whole numbers, so that it has ties and can be solved exactly.
type sequence struct {
	patterns  [][]int // in units of 1/levels
	labels    []float64
	levels    int
	nodes     int
	vigilance int // in tenths
	inverse   int // of beta
}

func randomSequence(random *rand.Rand, kind string) sequence {
	inputs := 4 + random.IntN(12)
	s := sequence{levels: 1, nodes: 3 + random.IntN(8), vigilance: random.IntN(11), inverse: []int{1, inputs, 100, 1e6}[random.IntN(4)]}
	if kind != "binary" {
		s.levels = []int{1, 4, 10, 100}[random.IntN(4)]
	}
	for k := range 8 + random.IntN(8) {
		pattern := make([]int, inputs)
		for i := range pattern {
			pattern[i] = random.IntN(s.levels + 1)
		}
		if k > 0 && random.IntN(6) == 0 {
			pattern = s.patterns[random.IntN(k)]
		}
		if s.patterns = append(s.patterns, pattern); kind == "artmap" {
			s.labels = append(s.labels, float64(random.IntN(3)))
		}
	}
	return s
}

func (s sequence) scaled(whole [][]int) (all [][]float64) {
	for _, row := range whole {
		scaled := make([]float64, len(row))
		for i, x := range row {
			scaled[i] = float64(x) / float64(s.levels)
		}
		all = append(all, scaled)
	}
	return all
}

func (s sequence) network(algorithm Algorithm) Network {
	return Network{
		Family: Family{Algorithm: algorithm}, Patterns: rows(s.scaled(s.patterns)...), Labels: s.labels,
		Vigilance: max(float64(s.vigilance)/10, NoVigilance), Beta: 1 / float64(s.inverse), Nodes: s.nodes,
	}
}

// textbook sorts the nodes and tries them in turn, in rational numbers. It shares nothing with Learner.
func (s sequence) textbook() (responses []Response, learned [][]float64) {
	common := func(a, b []int) (sum int64) {
		for i := range a {
			sum += int64(min(a[i], b[i]))
		}
		return sum
	}
	templates, order, labels := make([][]int, s.nodes), make([]int, s.nodes), map[int]float64{}
	for j := range templates {
		templates[j], order[j] = slices.Repeat([]int{s.levels}, len(s.patterns[0])), j
	}
	for k, pattern := range s.patterns {
		choice := func(j int) *big.Rat {
			return big.NewRat(common(pattern, templates[j]), int64(s.levels)+int64(s.inverse)*common(templates[j], templates[j]))
		}
		slices.SortFunc(order, func(a, b int) int { return cmp.Or(choice(b).Cmp(choice(a)), a-b) })
		response, size, vigilance := Response{Category: -1}, common(pattern, pattern), big.NewRat(int64(s.vigilance), 10)
		for i := 0; size > 0 && i < s.nodes && response.Category < 0 && vigilance.Cmp(big.NewRat(1, 1)) <= 0; i++ {
			j := order[i]
			match := big.NewRat(common(pattern, templates[j]), size)
			if label, taken := labels[j]; match.Cmp(vigilance) < 0 {
				response.Resets++
			} else if taken && label != s.labels[k] {
				vigilance.Add(match, big.NewRat(1, 1_000_000))
				response.Resets++
			} else {
				response.Category = j
			}
		}
		if j := response.Category; j >= 0 {
			for i, x := range pattern {
				templates[j][i] = min(templates[j][i], x)
			}
			if s.labels != nil {
				labels[j] = s.labels[k]
			}
		}
		responses = append(responses, response)
	}
	return responses, s.scaled(templates)
}

func TestRandomSequencesAgreeWithTheTextbook(t *testing.T) {
	for _, kind := range []string{"binary", "fuzzy", "artmap"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(*sequences) {
				s := randomSequence(rand.New(rand.NewPCG(seed, 1)), kind)
				responses, templates := s.textbook()
				for _, algorithm := range Algorithms {
					r := run(t, s.network(algorithm))
					if !slices.Equal(r.Responses, responses) || !sameRows(r.Templates, templates, 1e-9) || algorithm == Equations && !r.Agreement.Agrees {
						t.Errorf("seed %d, %s: got %v, want %v; %+v", seed, algorithm, r.Responses, responses, r.Agreement)
					}
				}
			}
		})
	}
}

// Real-valued data has close calls of every size, which a small beta or faint patterns make closer still.
func TestCloseCallsAreResolved(t *testing.T) {
	for seed := range uint64(*sequences / 2) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 4))
			n := Network{
				Family: Family{Coding: Complement}, Patterns: mat.NewDense(25, 1+random.IntN(5), nil), Epochs: 2,
				Vigilance: random.Float64() * 0.9, Beta: math.Pow10(-random.IntN(8)),
			}
			scale := 1.0
			if seed%4 == 0 {
				n.Coding, scale = Plain, math.Pow10(-random.IntN(5))
			}
			n.Patterns.Apply(func(int, int, float64) float64 { return scale * random.Float64() }, n.Patterns)
			for range 25 * (seed % 2) {
				n.Labels = append(n.Labels, float64(random.IntN(3)))
			}
			if r := run(t, n); !r.Agreement.Agrees {
				t.Errorf("beta %g, scale %g, eta %g, delta %g: %v", n.Beta, scale, r.number("eta"), r.number("delta"), r.Warnings)
			}
		})
	}
}

// At vigilance 1 the orienting node stays on until F1 has all but stopped, which is not yet rest.
func TestManyInputsAtFullVigilance(t *testing.T) {
	patterns := mat.NewDense(3, 500, nil)
	patterns.Apply(func(k, i int, _ float64) float64 { return min(1, math.Abs(float64(k-i))) }, patterns)
	if r := run(t, Network{Patterns: patterns, Vigilance: 1, Nodes: 2}); !slices.Equal(r.Responses, []Response{{0, 0}, {1, 0}, {-1, 2}}) {
		t.Errorf("got %v", r.Responses)
	}
}

func TestAdaptiveMethodsGiveTheSameCategories(t *testing.T) {
	for _, method := range []string{"auto", "dopri5", "dop853"} {
		t.Run(method, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(*sequences / 3) {
				s := randomSequence(rand.New(rand.NewPCG(seed, 2)), []string{"binary", "fuzzy", "artmap"}[seed%3])
				if r := runWith(t, s.network(Equations), model.Solver{Method: method}); !r.Agreement.Agrees {
					t.Errorf("seed %d: %v", seed, r.Warnings)
				}
			}
		})
	}
}

func TestTheImplicitMethodGivesTheSameCategories(t *testing.T) {
	n := Network{Patterns: rows([]float64{0, 1, 0}, []float64{1, 0, 0}, []float64{1, 1, 0}), Vigilance: 0.6}
	if r := runWith(t, n, model.Solver{Method: "rodas5p"}); !slices.Equal(r.Responses, []Response{{0, 0}, {1, 0}, {2, 2}}) {
		t.Errorf("got %v", r.Responses)
	}
}

func TestReloadedTemplatesGoOnAsOneRun(t *testing.T) {
	for _, kind := range []string{"fuzzy", "artmap"} {
		for _, algorithm := range Algorithms {
			s := randomSequence(rand.New(rand.NewPCG(5, 3)), kind)
			first, second := s, s
			if first.patterns, second.patterns = s.patterns[:5], s.patterns[5:]; s.labels != nil {
				first.labels, second.labels = s.labels[:5], s.labels[5:]
			}
			n := second.network(algorithm)
			n.Templates = run(t, first.network(algorithm)).Memory()
			responses, templates := s.textbook()
			if r := run(t, n); !slices.Equal(r.Responses, responses[5:]) || !sameRows(r.Templates, templates, 1e-9) {
				t.Errorf("%s, %s: got %v, want %v", kind, algorithm, r.Responses, responses[5:])
			}
		}
	}
}

func TestCodingsAndScaling(t *testing.T) {
	raw := rows([]float64{10, -1}, []float64{30, 1}, []float64{15, 0})
	for coding, want := range map[Coding][]float64{
		Complement:  {0.25, 0.5, 0.75, 0.5},
		Thermometer: {1, 0, 0, 0, 1, 1, 0, 0},
		Plain:       {0.25, 0.5},
	} {
		n := Network{Family: Family{Coding: coding, Scaling: MinMax}, Patterns: raw, Vigilance: 1}
		if coding == Thermometer {
			n.Levels = 4
		}
		if r := run(t, n); !floats.EqualApprox(r.Templates[r.Responses[2].Category], want, 1e-9) {
			t.Errorf("%s: the templates are %v, want %v among them", coding, r.Templates, want)
		}
	}
}

func TestSlowLearningMovesATemplateByItsRate(t *testing.T) {
	for _, algorithm := range Algorithms {
		r := run(t, Network{Family: Family{Algorithm: algorithm}, Patterns: rows([]float64{1, 0.2}), Rate: 0.5, Epochs: 2})
		if got := r.Templates[0][1]; math.Abs(got-0.4) > 0.02 {
			t.Errorf("%s: the weight is %g, want 1 -> 0.6 -> 0.4", algorithm, got)
		}
	}
}

func TestDistributedRecall(t *testing.T) {
	templates := rows([]float64{.2, .2, .6, .6}, []float64{.5, .1, .3, .7}, []float64{.7, .7, .1, .1})
	for sharpness, want := range map[float64][]float64{1: {0.354316, 0.356231, 0.240099}, 4: {0.503994, 0.460730, 0.035129}} {
		r := run(t, Network{Family: Family{F2: Distributed}, Templates: templates, Test: rows([]float64{.4, .3, .6, .7}), Beta: 0.25, Sharpness: sharpness})
		if !floats.EqualApprox(r.Activities[0], want, 1e-6) {
			t.Errorf("sharpness %g: F2 is %v, want %v", sharpness, r.Activities[0], want)
		}
	}
}

func TestTimelineOfASearch(t *testing.T) {
	system, err := Network{Patterns: rows([]float64{0, 1, 0}, []float64{1, 0, 0}, []float64{1, 1, 0}), Vigilance: 0.6, Beta: 1, Nodes: 3}.Build()
	if err != nil {
		t.Fatal(err)
	}
	var options ode.Options
	observer := Observe(system, &options)
	if _, err := ode.Solve(t.Context(), system, &options); err != nil {
		t.Fatal(err)
	}
	s, err := observer.Search(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var got []float64
	for node := range 3 {
		got = append(got, s.T[slices.IndexFunc(s.F2, func(y []float64) bool { return y[node] > 0.8 })])
	}
	got = append(got, s.T[slices.IndexFunc(s.Resonance, func(q float64) bool { return q > 0.8 })])
	if want := []float64{36.5, 74, 106, 130}; floats.Distance(got, want, math.Inf(1)) > 0.6 {
		t.Errorf("the nodes win, and the last resonates, at %v; want %v", got, want)
	}
}
