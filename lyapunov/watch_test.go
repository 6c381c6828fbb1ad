package lyapunov_test

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/dynsim/dynsim/internal/fixture/cases"
	"github.com/dynsim/dynsim/lyapunov"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/additive"
)

func along(t *testing.T, spec model.Spec) lyapunov.Course {
	t.Helper()
	system, err := spec.Build()
	if err != nil {
		t.Fatal(err)
	}
	course, err := lyapunov.Along(t.Context(), system)
	if err != nil {
		t.Fatal(err)
	}
	return course
}

func TestCourseOfTheReferenceEnergies(t *testing.T) {
	for _, c := range cases.All() {
		if c.Expect.EnergyEndpoints == nil {
			continue
		}
		spec := *c.Spec()
		spec.Energy = model.Of(c.Expect.Energy)
		course, near := along(t, spec), c.Tolerance["energy_endpoints"].Near
		if !near(course.Start, c.Expect.EnergyEndpoints[0]) || !near(course.End, c.Expect.EnergyEndpoints[1]) {
			t.Errorf("%s: from %v to %v, want %v", c.Name, course.Start, course.End, c.Expect.EnergyEndpoints)
		}
		// Long after it has settled, a run is all rounding and solver error.
		spec.Time = model.Of(20 * c.End)
		for _, spec.Solver = range []model.Solver{{}, {Dt: 0.01}, {Rtol: 1e-4}, {Rtol: 1e-13}, {Method: "rodas5p"}} {
			want := lyapunov.Rises
			if c.Expect.EnergyDecreases {
				want = lyapunov.Falls
			}
			if got := along(t, spec); got.Trend != want {
				t.Errorf("%s with %+v: %v at %+v, want %v", c.Name, spec.Solver, got.Trend, got.Witness, want)
			}
		}
	}
}

func TestTrends(t *testing.T) {
	euler := func(dt float64) model.Solver { return model.Solver{Method: "euler", Dt: dt} }
	kick := []model.EventSpec{{When: model.Of("x < 0.1"), Set: model.Defs("x: 1")}}
	for name, c := range map[string]struct {
		rate, energy string
		spec         model.Spec
		want         lyapunov.Trend
	}{
		"large terms that cancel":    {"-x", "(x + 1e6)^2 - 1e12 - 2e6*x", model.Spec{Solver: euler(0.01)}, lyapunov.Falls},
		"a coarse but stable step":   {"-x", "x^2", model.Spec{Solver: euler(1.9)}, lyapunov.Falls},
		"an unstable step":           {"-x", "x^2", model.Spec{Solver: euler(2.1)}, lyapunov.StepTooLarge},
		"a tiny energy that rises":   {"x/100", "1e-30*x^2", model.Spec{}, lyapunov.Rises},
		"a slow rise on an offset":   {"1e-6", "1000 + x", model.Spec{Solver: euler(0.01)}, lyapunov.Rises},
		"a rise inside one step":     {"-1", "x - 2*tanh(100*(x + 3.3))", model.Spec{Solver: euler(1)}, lyapunov.Rises},
		"a rise that ends lower":     {"-x + 3*pulse(2, 0.01)", "x^2", model.Spec{}, lyapunov.Rises},
		"a rise through time itself": {"0", "x*sin(t)", model.Spec{}, lyapunov.Rises},
		"a jump in time":             {"-x", "x^2 + step(t - 3)", model.Spec{}, lyapunov.Rises},
		"a reset":                    {"-x", "x^2", model.Spec{Events: kick}, lyapunov.Rises},
		"noise":                      {"-x", "x^2", model.Spec{Noise: model.Defs("x: 0.1"), Solver: euler(0.01)}, lyapunov.Jitters},
		"the log of a negative":      {"-1", "log(x + 0.5)", model.Spec{}, lyapunov.Undefined},
	} {
		c.spec.Equations, c.spec.Initial = model.Defs("x': "+c.rate), model.Defs("x: 1")
		c.spec.Energy, c.spec.Time = model.Of(c.energy), model.Of(38)
		if got := along(t, c.spec); got.Trend != c.want {
			t.Errorf("%s: %v at %+v, want %v", name, got.Trend, got.Witness, c.want)
		}
	}
}

func TestSaturatedNetworksRaiseNoAlarm(t *testing.T) {
	for seed, form := range additive.Forms {
		for _, activation := range []additive.Activation{additive.Tanh, additive.Logistic, additive.Arctan} {
			for _, solver := range []model.Solver{{}, {Rtol: 1e-5}, {Dt: 0.01}} {
				got := along(t, model.Spec{
					Family:     additive.Family{Activation: activation, Form: form},
					Parameters: model.Defs("A: normal(5, 5); W: (A + A.T)/2; I: normal(5); gain: 30"),
					Time:       model.Of(100), Solver: solver, Seed: uint64(seed),
				})
				if got.Trend != lyapunov.Falls {
					t.Errorf("%s, %s, %+v: %v at %+v", form, activation, solver, got.Trend, got.Witness)
				}
			}
		}
	}
}

func TestWatchGivesEveryStepItsExactRate(t *testing.T) {
	for _, n := range []int{1, 37, 9000} {
		system, err := model.Spec{
			Equations: model.Defs("x': -x"), Initial: model.Defs(fmt.Sprintf("x: ones(%d)", n)), Energy: model.Of("sum(x^2)"),
		}.Build()
		if err != nil {
			t.Fatal(err)
		}
		seen := 0
		watch, err := lyapunov.NewWatch(system, &lyapunov.WatchSettings{Each: func(samples []lyapunov.Sample) {
			for _, s := range samples {
				if want := float64(n) * (1 + s.T*(s.T+2)); s.T != float64(seen) || s.Energy != want || s.Rate != -2*want {
					t.Fatalf("%d elements, sample %d: %+v", n, seen, s)
				}
				seen++
			}
		}})
		if err != nil {
			t.Fatal(err)
		}
		x := make([]float64, n)
		for step := range 300 {
			for i := range x {
				x[i] = math.Copysign(float64(step+1), float64(i%2)-0.5)
			}
			watch.Step(float64(step), x)
		}
		if watch.Course(); seen != 300 {
			t.Errorf("%d elements: saw %d of 300 steps", n, seen)
		}
	}
}

func ExampleAlong() {
	system, _ := model.Spec{
		Equations: model.Defs("dv/dt: -v"),
		Initial:   model.Defs("v: 1"),
		Energy:    model.Of("v^2/2"),
		Time:      model.Of(10),
		Solver:    model.Solver{Method: "euler", Dt: 2.5},
	}.Build()
	course, _ := lyapunov.Along(context.Background(), system)
	fmt.Println(course.Trend, "at t =", course.Witness.T)
	// Output: step too large at t = 2.5
}

// Fixed steps are judged some at a time, wherever among them the one lies at which the energy rises.
func TestARiseOfOneStepIsSeen(t *testing.T) {
	for step := 100; step < 140; step++ {
		at := float64(step) / 100
		course := along(t, model.Spec{
			Equations: model.Defs(fmt.Sprintf("x': x*(1.001*exp(-((t - %g)/0.001)^2) - 1)", at)), Initial: model.Defs("x: 1"),
			Energy: model.Of("x^2"), Time: model.Of(3), Solver: model.Solver{Dt: 0.01},
		})
		if course.Trend != lyapunov.Rises || math.Abs(course.Witness.T-at) > 1e-9 {
			t.Errorf("a rise at t = %v gives %v at %+v", at, course.Trend, course.Witness)
		}
	}
}
