package phase_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/modelfile"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase"
)

func responseOf(t *testing.T, text string) (*phase.Flow, *phase.Response, error) {
	t.Helper()
	flow, err := phase.Compile(t.Context(), must(must(modelfile.Parse("test.yaml", []byte(text)))(t).Spec.Build())(t))
	if err != nil {
		return nil, nil, err
	}
	r, err := flow.Response(t.Context(), flow.System.Initial())
	return flow, r, err
}

const (
	sheared = "equations: {g: 1 - x^2 - y^2, dx/dt: g*x - (2 + 0.75*g)*y, dy/dt: g*y + (2 + 0.75*g)*x}\ninitial: {x: 0.5}"
	leaky   = "equations: {dv/dt: 1.5 - v}\nevents: [{when: v > 1, set: {v: 0}}]"
)

func TestResponsesWithClosedForms(t *testing.T) {
	t.Parallel()
	ofSheared := func(phase float64) float64 { return -(math.Sin(2*math.Pi*phase) + 0.75*math.Cos(2*math.Pi*phase)) / 2 }
	for name, c := range map[string]struct {
		text string
		want func(phase float64) float64
	}{
		"sheared": {sheared, ofSheared},
		"large":   {strings.NewReplacer("*x}", "*x, dz/dt: x - (1 + arange(50))*z}", "0.5}", "0.5, z: zeros(50)}").Replace(sheared), ofSheared},
		"reset":   {leaky, func(phase float64) float64 { return math.Pow(3, phase) / 1.5 }},
		"quadratic": {"equations: {dv/dt: v^2 + 0.25}\nevents: [{when: v > 100, set: {v: -100}}]", func(phase float64) float64 {
			return 4 * math.Pow(math.Cos((2*phase-1)*math.Atan(200)), 2)
		}},
		"angle": {"equations: {da/dt: 1 - cos(a) + (1 + cos(a))/4}", func(phase float64) float64 {
			angle := 2 * math.Atan(-0.5/math.Tan(math.Pi*phase))
			return 1 / (1 - math.Cos(angle) + (1+math.Cos(angle))/4)
		}},
	} {
		_, r, err := responseOf(t, c.text)
		if err != nil {
			t.Fatal(name, err)
		}
		for k, at := range r.Phases {
			if got := r.Advances.At(k, 0); !(math.Abs(got-c.want(at)) < 1e-6) {
				t.Fatalf("%s: the response at %g is %g, want %g", name, at, got, c.want(at))
			}
		}
	}
}

// The values are the shifts of a later spike after kicks of ±0.001 mV, in runs by SciPy's DOP853.
func TestTheResponseOfHodgkinAndHuxley(t *testing.T) {
	t.Parallel()
	_, r, err := responseOf(t, `
equations:
  dV/dt: 10 - 120*m^3*h*(V - 50) - 36*n^4*(V + 77) - 0.3*(V + 54.4)
  dn/dt: 0.01*(V + 55)/(1 - exp(-(V + 55)/10))*(1 - n) - 0.125*exp(-(V + 65)/80)*n
  dm/dt: 0.1*(V + 40)/(1 - exp(-(V + 40)/10))*(1 - m) - 4*exp(-(V + 65)/18)*m
  dh/dt: 0.07*exp(-(V + 65)/20)*(1 - h) - h/(1 + exp(-(V + 35)/10))
initial: {V: -65, n: 0.32, m: 0.05, h: 0.6}`)
	if err != nil {
		t.Fatal(err)
	}
	for quarter, want := range map[int]float64{1: -0.0106597, 2: -0.1919000, 3: 0.4707554} {
		near(t, "the response", r.Advances.At(quarter*len(r.Phases)/4, 0), want, 1e-6)
	}
}

func TestTheResponsePredictsAKickThroughResets(t *testing.T) {
	t.Parallel()
	flow, r, err := responseOf(t, `
equations: {dv/dt: 0.04*v^2 + 5*v + 150 - u, du/dt: 0.02*(0.2*v - u)}
events: [{when: v > 30, set: {v: -50, u: u + 2}}]
initial: {v: -65, u: -13}`)
	if err != nil || !r.AtReset {
		t.Fatal(err, r)
	}
	lastSpike := func(x []float64) float64 {
		run := must(ode.Collect(t.Context(), flow.System.During(0, 8.37*r.Period), &ode.Options{From: ode.Start{State: x}}))(t)
		return run.Events[len(run.Events)-1].T
	}
	const kick = 1e-3
	for _, k := range []int{0, len(r.Phases) / 50, len(r.Phases) / 2, len(r.Phases) * 9 / 10} {
		for element := range 2 {
			up, down := append([]float64{}, r.States.RawRowView(k)...), append([]float64{}, r.States.RawRowView(k)...)
			up[element], down[element] = up[element]+kick, down[element]-kick
			if got, want := r.Advances.At(k, element), (lastSpike(down)-lastSpike(up))/(2*kick); math.Abs(got-want) > 1e-3*(1+math.Abs(want)) {
				t.Errorf("the response of element %d at %g is %g, and a kick gives %g", element, r.Phases[k], got, want)
			}
		}
	}
}

func TestInteractionsWithClosedForms(t *testing.T) {
	t.Parallel()
	_, r, _ := responseOf(t, sheared)
	in := must(r.Interaction(t.Context(), phase.Coupling{State: "x", Formula: "x_pre - x"}, phase.Coupling{State: "y", Formula: "y_pre - y"}))(t)
	for k, lag := range in.Lags {
		if want := (math.Sin(2*math.Pi*lag) + 0.75*(1-math.Cos(2*math.Pi*lag))) / 2; math.Abs(in.H[k]-want) > 1e-7 {
			t.Fatalf("H(%g) is %g, want %g", lag, in.H[k], want)
		}
	}
	// The drift of this one is a multiple of sin(lag) (1 - 2 cos(lag)).
	in = must(r.Interaction(t.Context(), phase.Coupling{State: "x", Formula: "-y*(x*y_pre - y*x_pre)*(1 - 2*(x*x_pre + y*y_pre))"}))(t)
	for i, want := range []phase.Lock{{Lag: 0}, {Lag: 1.0 / 6, Stable: true}, {Lag: 0.5}, {Lag: 5.0 / 6, Stable: true}} {
		if len(in.Locks) != 4 || math.Abs(in.Locks[i].Lag-want.Lag) > 1e-4 || in.Locks[i].Stable != want.Stable {
			t.Fatalf("the locks are %v", in.Locks)
		}
	}
	// Excitatory pulses synchronise leaky cells (Mirollo and Strogatz).
	_, r, _ = responseOf(t, leaky)
	in = must(r.Interaction(t.Context(), phase.Coupling{State: "v", Formula: "0.01", Pulse: true}))(t)
	if want := 0.01 * math.Sqrt(3) / 1.5 / math.Log(3); len(in.Locks) != 2 || !in.Locks[0].Stable || math.Abs(in.Locks[1].Speedup-want) > 1e-8 {
		t.Errorf("the locks are %v, want a speedup of %g at the second", in.Locks, want)
	}
}

func TestResponsesAndCouplingsThatAreRefused(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"equations: {dx/dt: 1 - x}":      "fixed point",
		"equations: {dx/dt: sin(t) - x}": "depend on t",
	} {
		if _, _, err := responseOf(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", text, err)
		}
	}
	_, r, _ := responseOf(t, sheared)
	for coupling, want := range map[phase.Coupling]string{
		{State: "g", Formula: "1"}:       "must act on a state",
		{State: "x", Formula: "z_pre"}:   "z_pre",
		{State: "x", Formula: "t"}:       "depends on t",
		{State: "x", Formula: "[1, 2]"}:  "(2)",
		{State: "x", Formula: "sqrt(x)"}: "not a finite number",
	} {
		if _, err := r.Interaction(t.Context(), coupling); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives %v", coupling, err)
		}
	}
}

func TestABurstBeginsAtItsHighestSpike(t *testing.T) {
	t.Parallel()
	for _, drive := range []float64{2.5, 2.8, 2.85, 3} {
		const text = "equations: {dx/dt: y - x^3 + 3*x^2 - z + %g, dy/dt: 1 - 5*x^2 - y, dz/dt: 0.005*(4*(x + 1.6) - z)}"
		_, r, err := responseOf(t, fmt.Sprintf(text, drive))
		if err != nil {
			t.Fatal(err)
		}
		near(t, "x at phase 0", r.States.At(0, 0), mat.Max(r.States.ColView(0)), 1e-9)
	}
}
