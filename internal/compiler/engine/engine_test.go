package engine

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/backend"
	"github.com/dynsim/dynsim/internal/fixture/randexpr"
)

// onEachBackend is how every test here becomes a conformance test.
func onEachBackend(t *testing.T, test func(t *testing.T)) {
	for _, b := range backend.Available() {
		t.Run(b.Name, func(t *testing.T) {
			t.Setenv("DYNSIM_BACKEND", b.Name)
			test(t)
		})
	}
}

// checkUpdates runs some rounds in the last of some lanes, and compares them with
// direct evaluation. The other lanes hold NaN, which must not leak. It returns
// the first variable that is updated.
func checkUpdates(t *testing.T, name any, lanes int, start map[*expr.Node][]float64, updates []Update) []float64 {
	t.Helper()
	const rounds = 2
	p := NewProgram(lanes)
	kernel, err := p.Compile(updates, nil)
	if err != nil {
		t.Fatalf("%v: %v", name, err)
	}
	m := p.NewMachine()
	m.Run(kernel, 0)
	for _, block := range m.memory[:2] {
		for i := range block {
			block[i] = math.NaN()
		}
	}
	for v, values := range start {
		m.Set(p.Slot(v), lanes-1, values)
	}
	m.Run(kernel, rounds)

	want := maps.Clone(start)
	for range rounds {
		before := maps.Clone(want)
		for _, u := range updates {
			want[u.Var] = expr.Eval(before, expr.Broadcast(u.Value, u.Var.Shape))[0].Data
		}
	}
	for v, values := range want {
		if got := m.Append(nil, p.Slot(v), lanes-1); !floats.EqualApprox(got, values, 1e-9) {
			t.Fatalf("%v, %d lanes, shape %v:\n got %.6v\nwant %.6v", name, lanes, v.Shape, got[:min(len(got), 12)], values[:min(len(got), 12)])
		}
	}
	return m.Append(nil, p.Slot(updates[0].Var), lanes-1)
}

func TestRandomGraphs(t *testing.T) {
	onEachBackend(t, func(t *testing.T) {
		for seed := range uint64(seeds) {
			lengths := [][]int{{1, 2}, {1, 3, 4}, {2, 5, 8}, {7, 9, 16}, {1, 3, 37}, {2, 70}}[seed%6]
			g := randexpr.New(seed, lengths...)
			shape := g.Shape()
			result := expr.Var("result", shape)
			updates := []Update{{result, g.Node(shape, 4)}}
			for _, v := range g.Vars[:min(len(g.Vars), int(seed%4))] {
				updates = append(updates, Update{v, g.Node(v.Shape, int(seed%3))})
			}
			if seed%5 == 0 && len(g.Vars) > 0 {
				updates[0] = Update{expr.Var("gradient", g.Vars[0].Shape), expr.Grad(expr.Sum(updates[0].Value), g.Vars[0])}
			}
			checkUpdates(t, seed, []int{1, 1, 1, 1, 1, 8, 40}[seed%7], g.Values, updates)
		}
	})
}

const seeds = 210

func TestStructuredMatrices(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	entries := map[string]func(i, j int) float64{
		"symmetric": func(i, j int) float64 { return math.Sin(float64(i*j + i + j)) },
		"ring":      func(i, j int) float64 { return map[int]float64{1: 0.5, 2: -1}[j-i] },
		"hubs":      func(i, _ int) float64 { return math.Floor(random.Float64() + 0.4/float64(i+1)) },
	}
	onEachBackend(t, func(t *testing.T) {
		for name, entry := range entries {
			for _, size := range []int{97, 128, 300} {
				data := make([]float64, size*size)
				for i := range data {
					data[i] = entry(i/size, i%size)
				}
				matrix, v := expr.Const(expr.Array{Shape: expr.Shape{size, size}, Data: data}), expr.Var("v", expr.Shape{size})
				next := expr.MatMul(expr.Apply("tanh", expr.Scale(0.1, expr.MatMul(matrix, v))), matrix)
				start := map[*expr.Node][]float64{v: randexpr.New(1).Numbers(v.Shape)}
				checkUpdates(t, fmt.Sprint(name, size), 1+size%2*7, start, []Update{{v, next}})
				checkUpdates(t, fmt.Sprint(name, size), 1, start, []Update{{v, next}})
			}
		}
	})
}

func TestWeightsThatLearn(t *testing.T) {
	onEachBackend(t, func(t *testing.T) {
		v, w := expr.Var("v", expr.Shape{67}), expr.Var("w", expr.Shape{67, 67})
		nextV, nextW := v, w
		for range 4 {
			y := expr.Apply("tanh", nextV)
			hebb := expr.Sub(expr.Scale(0.05, expr.Mul(expr.Expand(y, 1), nextV)), expr.Div(nextW, expr.Number(10)))
			nextV, nextW = expr.Add(v, expr.Scale(0.1, expr.Sub(expr.MatMul(nextW, y), expr.MatMul(v, nextW)))), expr.Add(w, expr.Scale(0.3, hebb))
		}
		g := randexpr.New(1)
		checkUpdates(t, "hebb", 1, map[*expr.Node][]float64{v: g.Numbers(v.Shape), w: g.Numbers(w.Shape)}, []Update{{v, nextV}, {w, nextW}})
	})
}

// These go by stretches, with and without a transposed copy, and along the rows of both factors.
func TestLongProductsOfMatrices(t *testing.T) {
	onEachBackend(t, func(t *testing.T) {
		for _, rows := range []int{3, 11, 19} {
			g, w := randexpr.New(1), expr.Var("w", expr.Shape{rows, 37})
			data := expr.Const(expr.Array{Shape: expr.Shape{37, 301}, Data: g.Numbers(expr.Shape{37, 301})})
			hidden := expr.Apply("tanh", expr.MatMul(w, data))
			next := expr.Add(expr.MatMul(hidden, expr.Transpose(data)), expr.MatMul(expr.MatMul(hidden, expr.Transpose(expr.Apply("sin", hidden))), w))
			checkUpdates(t, rows, 1, map[*expr.Node][]float64{w: g.Numbers(w.Shape)}, []Update{{w, expr.Scale(1e-3, next)}})
		}
	})
}

// Short concatenations in a row reuse buffers that lie side by side.
func TestRepeatedRolls(t *testing.T) {
	onEachBackend(t, func(t *testing.T) {
		for size := 2; size < 20; size++ {
			v := expr.Var("v", expr.Shape{size})
			roll := func(x *expr.Node, cut int) *expr.Node {
				return expr.Concat(0, expr.Slice(x, 0, cut, size), expr.Slice(x, 0, 0, cut))
			}
			next, stages := v, []*expr.Node{v}
			for range 8 {
				next = expr.Apply("sin", expr.Sub(expr.Add(roll(next, 1), roll(next, size-1)), expr.Scale(0.1, expr.Sum(next))))
				next = expr.Add(roll(next, size-1), stages[len(stages)/2])
				stages = append(stages, next)
			}
			checkUpdates(t, size, 1, map[*expr.Node][]float64{v: randexpr.New(1).Numbers(v.Shape)}, []Update{{v, next}})
		}
	})
}

func TestResultsDoNotDependOnThreads(t *testing.T) {
	const size = 620
	g, v := randexpr.New(1), expr.Var("v", expr.Shape{size})
	matrix := expr.Const(expr.Array{Shape: expr.Shape{size, size}, Data: g.Numbers(expr.Shape{size, size})})
	next := expr.Apply("tanh", expr.Scale(0.05, expr.MatMul(expr.Add(matrix, expr.Transpose(matrix)), v)))
	next = expr.Scale(0.05, expr.MatMul(expr.MatMul(matrix, next), expr.Apply("sin", expr.Mul(matrix, v))))
	start := map[*expr.Node][]float64{v: g.Numbers(v.Shape)}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := checkUpdates(t, "alone", 1, start, []Update{{v, next}})
	runtime.GOMAXPROCS(3)
	if shared := checkUpdates(t, "shared", 1, start, []Update{{v, next}}); !slices.Equal(alone, shared) {
		t.Error("three threads give other bits than one")
	}
}

func TestStopEndsTheLoopAfterItsRound(t *testing.T) {
	onEachBackend(t, func(t *testing.T) {
		for _, lanes := range []int{1, 16} {
			for _, step := range []string{"abs", "erf"} { // erf goes through Go
				p, x, one := NewProgram(lanes), expr.Var("x", nil), expr.Var("one", nil)
				next := expr.Add(x, expr.Apply("floor", expr.Apply(step, expr.Max(one, expr.Neg(x)))))
				kernel, err := p.Compile([]Update{{x, next}}, expr.AtMost(expr.Number(1e5), next))
				if err != nil {
					t.Fatal(err)
				}
				m := p.NewMachine()
				m.SetScalar(p.Slot(one), lanes-1, map[string]float64{"abs": 1, "erf": 100}[step])
				first, early := m.Run(kernel, 99_000)
				second, stopped := m.Run(kernel, 5000)
				if got := m.Scalar(p.Slot(x), lanes-1); first != 99_000 || early || second != 1000 || !stopped || got != 1e5 {
					t.Errorf("%d lanes, %s: ran %d (%v) and %d (%v) rounds to %v", lanes, step, first, early, second, stopped, got)
				}
			}
		}
	})
}

func TestQuotientsBeforeAJumpStayExact(t *testing.T) {
	x := expr.Var("x", nil)
	next := expr.Scale(49, expr.Apply("floor", expr.Div(x, expr.Number(49)))) // 49*(1/49) is below 1
	checkUpdates(t, "floor", 1, map[*expr.Node][]float64{x: {49}}, []Update{{x, next}})
}

func TestAnUnknownBackendIsAnError(t *testing.T) {
	t.Setenv("DYNSIM_BACKEND", "abacus")
	if _, err := NewProgram(1).Compile(nil, nil); err == nil {
		t.Error("compiled for a back end that does not exist")
	}
}

// apply compiles a function, and returns its values at some points.
func apply(t *testing.T, f func(x *expr.Node) *expr.Node, points []float64) []float64 {
	t.Helper()
	p, x := NewProgram(1), expr.Var("x", expr.Shape{len(points)})
	y := expr.Var("y", x.Shape)
	kernel, err := p.Compile([]Update{{y, f(x)}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	m := p.NewMachine()
	m.Set(p.Slot(x), 0, slices.Clone(points))
	m.Run(kernel, 1)
	return m.Append(nil, p.Slot(y), 0)
}

func TestTheFasterWayIsKept(t *testing.T) {
	for _, alone := range []time.Duration{50 * time.Microsecond, 200 * time.Microsecond} {
		const withHelpers, rounds = 100 * time.Microsecond, 100_000
		var choice trial
		var total time.Duration
		for range rounds {
			round := withHelpers
			if choice.alone {
				round = alone
			}
			choice.record(round)
			total += round
		}
		if best := rounds * min(alone, withHelpers); total > best*103/100 {
			t.Errorf("the rounds took %v, and could take %v", total, best)
		}
	}
}
