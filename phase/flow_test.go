package phase_test

import (
	"math"
	"runtime"
	"testing"

	"github.com/dynsim/dynsim/internal/fixture/cases"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase"
)

// system builds a model from its equations, and from its parameters, initial values and region if they are given.
func system(t testing.TB, equations string, more ...string) *model.System {
	t.Helper()
	more = append(more, "", "", "")
	sys, err := model.Spec{Equations: model.Defs(equations), Parameters: model.Defs(more[0]), Initial: model.Defs(more[1]), Region: model.Defs(more[2])}.Build()
	return must(sys, err)(t)
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func compile(t testing.TB, sys *model.System) *phase.Flow {
	t.Helper()
	return must(phase.Compile(t.Context(), sys))(t)
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.12g, want %.12g within %g", what, got, want, tolerance)
	}
}

func TestTrajectoryRunsBothWaysWithNewParameters(t *testing.T) {
	t.Parallel()
	flow := compile(t, must(system(t, "x' = -k*x", "k = 1").Free("k"))(t)).With(2)
	for _, duration := range []float64{1.5, -1.5} {
		p := must(flow.Trajectory(t.Context(), []float64{1}, duration))(t)
		near(t, "the end", p.Times[len(p.Times)-1], duration, 0)
		near(t, "x", p.States[len(p.Times)-1][0], math.Exp(-2*duration), 1e-6)
	}
}

// BenchmarkSlider is what a live view does for each new value of a parameter.
func BenchmarkSlider(b *testing.B) {
	for name, parameter := range map[string]string{"hopfield_1984_two_neuron": "gain", "ctrnn_nine_equilibria": "wc", "fitzhugh_nagumo": "I", "wilson_cowan": "P"} {
		c := cases.Named(name)
		flow := compile(b, must(c.System().Free(parameter))(b))
		view, value := flow.View(0, 1), c.Parameters[parameter]
		b.Run(name+"/portrait", func(b *testing.B) {
			for b.Loop() {
				must(flow.With(value).Portrait(b.Context(), view))(b)
			}
		})
		b.Run(name+"/basins", func(b *testing.B) {
			for b.Loop() {
				must(flow.With(value).Basins(b.Context(), phase.Grid{View: view, Columns: 256, Rows: 256}))(b)
			}
		})
	}
}

// BenchmarkMemory reports how much the live heap grows with each new value of a parameter.
func BenchmarkMemory(b *testing.B) {
	flow := compile(b, must(cases.Named("hopfield_1984_two_neuron").System().Free("gain"))(b))
	view := flow.View(0, 1)
	move := func(gain float64) {
		must(flow.With(gain).Portrait(b.Context(), view))(b)
		must(flow.With(gain).Basins(b.Context(), phase.Grid{View: view, Columns: 16, Rows: 16}))(b)
	}
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	move(1.4)
	before, gain := heap(), 0.5
	for b.Loop() {
		gain += 0.0015
		move(gain)
	}
	b.ReportMetric((heap()-before)/float64(b.N), "kept-B/op")
}

func TestAGoFunction(t *testing.T) {
	t.Parallel()
	sys := model.FromFunc(func(rate []float64, _ float64, x []float64) {
		rate[0], rate[1] = x[1], (1-x[0]*x[0])*x[1]-x[0]
	}, []float64{1, 0})
	p := portrait(t, sys, 0, 1)
	if len(p.Cycles) != 1 {
		t.Fatalf("%d cycles", len(p.Cycles))
	}
	near(t, "the period", p.Cycles[0].Period, 6.6632868593, 1e-8)
	requireKinds(t, onGrid(t, sys, 8), phase.LimitCycle)
}
