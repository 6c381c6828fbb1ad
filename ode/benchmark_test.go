package ode

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/dynsim/dynsim/internal/fixture/cases"
	"github.com/dynsim/dynsim/model"
)

func handWrittenRK4(f model.Func, x []float64, dt float64, steps int) {
	k1, k2, k3, k4, y := slices.Clone(x), slices.Clone(x), slices.Clone(x), slices.Clone(x), slices.Clone(x)
	for step := range steps {
		t := float64(step) * dt
		f(k1, t, x)
		for i := range x {
			y[i] = x[i] + dt/2*k1[i]
		}
		f(k2, t+dt/2, y)
		for i := range x {
			y[i] = x[i] + dt/2*k2[i]
		}
		f(k3, t+dt/2, y)
		for i := range x {
			y[i] = x[i] + dt*k3[i]
		}
		f(k4, t+dt, y)
		for i := range x {
			x[i] += dt / 6 * (k1[i] + 2*(k2[i]+k3[i]) + k4[i])
		}
	}
}

// The metric is the speed of Solve over that of a hand-written loop on the same function.
func BenchmarkGoFunction(b *testing.B) {
	ring := func(d []float64, _ float64, x []float64) {
		for i := range x {
			d[i] = 1.8*math.Tanh(x[(i+1)%len(x)]) - x[i]
		}
	}
	lorenz := func(d []float64, _ float64, x []float64) {
		d[0], d[1], d[2] = 10*(x[1]-x[0]), x[0]*(28-x[2])-x[1], x[0]*x[1]-8./3*x[2]
	}
	for _, c := range []struct {
		name string
		f    model.Func
		size int
	}{{"lorenz", lorenz, 3}, {"ring", ring, 2}, {"ring", ring, 8}, {"ring", ring, 1000}} {
		b.Run(fmt.Sprint(c.name, c.size), func(b *testing.B) {
			start, steps := slices.Repeat([]float64{1}, c.size), 300_000/c.size
			o := &Options{Settings: Settings{End: 0.01 * float64(steps), Solver: model.Solver{Dt: 0.01}}}
			byHand, bySolve := time.Hour, time.Hour
			for b.Loop() {
				began := time.Now()
				handWrittenRK4(c.f, slices.Clone(start), 0.01, steps)
				between := time.Now()
				must(Solve(b.Context(), model.FromFunc(c.f, start), o))
				byHand, bySolve = min(byHand, between.Sub(began)), min(bySolve, time.Since(between))
			}
			b.ReportMetric(byHand.Seconds()/bySolve.Seconds(), "x-hand-written")
		})
	}
}

func BenchmarkAdaptiveEnsemble(b *testing.B) {
	const runs = 4096
	for _, c := range [][2]string{
		{"hopfield", "equations: {v': '[[0.3, 1.4], [1.4, 0.3]] @ tanh(v) - v + I/20'}|initial: {v: [1, -1]}|time: 20"},
		{"fitzhugh", "equations: {v': v - v^3/3 - w + I, w': 0.08*(v + 0.7 - 0.8*w)}|time: 200"},
		{"spiking", "equations: {v': 2*I - v}|events: [{when: v > 1, set: {v: 0}}]|time: 20"},
	} {
		b.Run(c[0], func(b *testing.B) {
			ensemble, steps := must(NewEnsemble(must(system(c[1]+"|parameters: {I: 0}").Free("I")), nil, runs)), 0
			for b.Loop() {
				must(0, ensemble.Run(b.Context(), Batch{
					Count: runs, Workers: 1,
					Inputs: func(run int, values []float64) { values[0] = 2 * float64(run) / runs },
					Done:   func(o *Outcome) error { steps += o.Steps; return nil },
				}))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(steps), "ns/step")
		})
	}
}

// Nearly all of the time goes into compiling.
func BenchmarkShortStiffRun(b *testing.B) {
	sys := cases.Named("hires").System()
	for b.Loop() {
		must(Solve(b.Context(), sys, nil))
	}
}

// BenchmarkGains runs ten neurons at a thousand gains, by the obvious loop and by the best one.
func BenchmarkGains(b *testing.B) {
	sys := must(system("parameters: {g: 1, W: 'normal(10, 10)/4'}|equations: {v': W @ tanh(g*v) - v}|initial: {v: normal(10)}|time: 20").Free("g"))
	loop := func(run func(gain float64)) func(*testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				for i := range 1000 {
					run(float64(i) / 500)
				}
			}
		}
	}
	b.Run("Solve", loop(func(gain float64) { must(Solve(b.Context(), sys, &Options{From: Start{Inputs: []float64{gain}}})) }))
	b.Run("With", loop(func(gain float64) { must(Solve(b.Context(), must(sys.With(model.Define("g", gain))), nil)) }))
	in := must(NewIntegrator(sys, nil, 1))
	b.Run("Integrator", loop(func(gain float64) {
		in.Reset(0, Start{Inputs: []float64{gain}})
		if err := in.Advance(b.Context(), sys.End); err != nil {
			b.Fatal(err)
		}
	}))
}
