package examples_test

import (
	"math"
	"testing"

	"github.com/dynsim/dynsim/sweep"
)

// swept runs a study of an example, with changes as in a fact.
func swept(t *testing.T, f fact, study sweep.Study) *sweep.Table {
	t.Helper()
	system, err := f.system()
	if err != nil {
		t.Fatal(err)
	}
	study.NoStates = true
	table, err := sweep.Run(t.Context(), system, &study)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// With the interval T, the current after a spike is b/(1 - exp(-T/tau_a)), and v(T) = 1 then gives I.
func TestTheRateOfAnAdaptingNeuronSolvesItsFixedPointEquation(t *testing.T) {
	const tau, tauA, b = 10, 100, 0.1
	table := swept(t, fact{example: "adapting-neuron", end: 2000}, sweep.Study{
		Vary: []sweep.Axis{{Name: "I", From: 0.5, To: 5, Count: 7}}, Measures: []sweep.Measure{{Kind: sweep.Rate, Of: "spike"}}, Transient: 1000,
	})
	for i, rate := range table.Column("rate:spike") {
		leak, decay := math.Exp(-1/rate/tau), math.Exp(-1/rate/tauA)
		want := (1 + b/(1-decay)*tauA/(tauA-tau)*(decay-leak)) / (1 - leak)
		if input := table.At(i, 0); (input < 1) != (rate == 0) || rate > 0 && math.Abs(input-want) > 1e-6 {
			t.Errorf("I = %g gives the rate %g, which needs I = %g", input, rate, want)
		}
	}
}

// The edges are those of Keener, Hoppensteadt and Rinzel (1981).
func TestTheMainArnoldTongueHasItsEdges(t *testing.T) {
	table := swept(t, fact{example: "arnold-tongues", end: 400}, sweep.Study{
		Vary:     []sweep.Axis{{Name: "I", From: 1, To: 2.2, Count: 25}, {Name: "A", Values: []float64{0.3, 0.6}}, {Name: "T", Values: []float64{1, 1.4}}},
		Measures: []sweep.Measure{{Kind: sweep.Locking, Of: "spike"}}, Transient: 200,
	})
	seen := map[float64]bool{}
	for i, ratio := range table.Column("locking:spike") {
		input, amplitude, period := table.At(i, 0), table.At(i, 1), table.At(i, 2)
		place := math.Abs(input-1/(1-math.Exp(-period))) / (amplitude / math.Hypot(1, 2*math.Pi/period))
		if seen[ratio] = true; math.Abs(place-1) > 0.02 && (ratio == 1) != (place < 1) {
			t.Errorf("I = %g, A = %g, T = %g is at %.3g of the half-width, and has the ratio %g", input, amplitude, period, place, ratio)
		}
	}
	if !seen[1] || !seen[0.5] || !seen[1.5] {
		t.Errorf("the ratios are %v", seen)
	}
}

func TestKuramotosCoherenceFollowsTheSquareRootLaw(t *testing.T) {
	table := swept(t, fact{example: "kuramoto", end: 60}, sweep.Study{
		Vary: []sweep.Axis{{Name: "K", Values: []float64{0.5, 1.5, 3}}}, Measures: []sweep.Measure{{Kind: sweep.Mean, Of: "r"}}, Transient: 30,
	})
	r := table.Column("mean:r")
	if r[0] > 2/math.Sqrt(500) || math.Abs(r[1]-math.Sqrt(1./3)) > 0.02 || math.Abs(r[2]-math.Sqrt(2./3)) > 0.01 {
		t.Errorf("the coherence is %v", r)
	}
}

// The balanced circuit is a drift-diffusion process (Bogacz and others 2006).
func TestADecisionHasTheAccuracyAndTheTimeOfDriftDiffusion(t *testing.T) {
	const gain, sigma = 5, 0.7
	means := swept(t, fact{example: "decision", end: 20}, sweep.Study{
		Vary: []sweep.Axis{{Name: "c", Values: []float64{-0.1, 0.05, 0.3}}}, Repeats: 2000,
		Measures: []sweep.Measure{{Kind: sweep.Final, Of: "first"}, {Kind: sweep.Time, Of: "decide"}},
	}).Means()
	for i, c := range means.Column("c") {
		u := gain * c / (2 * sigma * sigma)
		for name, want := range map[string]float64{"final:first": 1 / (1 + math.Exp(-2*u)), "time:decide": math.Tanh(u) / (gain * c)} {
			if got, se := means.Column(name)[i], means.Column("se:" + name)[i]; !(math.Abs(got-want) < 3.5*se) {
				t.Errorf("c = %g: %s is %g ± %g, want %g", c, name, got, se, want)
			}
		}
	}
}
