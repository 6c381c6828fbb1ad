package sweep_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/dynsim/dynsim/sweep"
)

// measured makes one run, and requires each measure, written as on the command line, to be near a value.
func measured(t *testing.T, text string, transient, tolerance float64, want map[string]float64) {
	t.Helper()
	for name, value := range want {
		kind, of, _ := strings.Cut(name, ":")
		table := run(t, text, sweep.Study{Transient: transient, Measures: measures{{Kind: sweep.Kind(kind), Of: of}}})
		near(t, table, name, tolerance, value)
		if status := table.Column("status")[0]; status > float64(sweep.Stopped) {
			t.Errorf("%s: the run ends with %v", name, sweep.Status(status))
		}
	}
}

const (
	ramp   = "equations: {dx/dt: 1 - x/1000}\ntime: 100\n"
	circle = "equations: {dx/dt: -y, dy/dt: x}\ninitial: {x: 1}\ntime: 20*pi\n"
	neuron = "parameters: {I: 1.5}\nequations: {dv/dt: I - v}\nevents: [{name: spike, when: v > 1, set: {v: 0}}]\n"
)

func TestJumpsAndNarrowPeaksOfAMeasureAreResolved(t *testing.T) {
	at := func(x float64) float64 { return -1000 * math.Log(1-x/1000) }
	measured(t, ramp, 0, 1e-6, map[string]float64{
		"mean:x > 50 and x < 50.1": (at(50.1) - at(50)) / 100, "max:x > 50 and x < 50.01": 1, "min:abs(x - 50) > 0.01": 0,
		"max:exp(-((x - 50)/0.01)^2)": 1, "mean:100*exp(-((x - 50)/0.01)^2)": 0.01 * math.SqrtPi / 0.95,
		"max:x*(x < 50)/50": 1, "min:abs(x - 50)": 0, "mean:pulse(30, 0.01)": 1e-4, "max:mod(x, 7)/7": 1,
	})
	random := rand.New(rand.NewPCG(5, 6))
	for range 5 {
		level := math.Cos(random.Float64() * random.Float64() * math.Pi)
		share := math.Acos(level) / math.Pi
		measured(t, circle, 0, 1e-6, map[string]float64{
			fmt.Sprint("mean:x > ", level): share, fmt.Sprint("std:x > ", level): math.Sqrt(share * (1 - share)),
		})
	}
}

func TestAThresholdNeuronOnItsThresholdIsActiveForFilippovsShare(t *testing.T) {
	measured(t, "equations: {dv/dt: 0.3 - v - step(v)}\ninitial: {v: 1}\ntime: 20", 5, 1e-5, map[string]float64{"mean:step(v)": 0.3, "mean:v < 0": 0.7})
}

func TestAMeasureWithoutAValueDoesNotEndTheRun(t *testing.T) {
	measured(t, circle, 0, 0, map[string]float64{"mean:sqrt(x)": math.NaN()})
	measured(t, ramp, 1, 1e-6, map[string]float64{"min:log(x)": math.Log(-1000 * math.Expm1(-0.001))})
}

func TestTheDeviationIgnoresTheOrigin(t *testing.T) {
	measured(t, circle, 0, 1e-6, map[string]float64{"std:x": math.Sqrt(0.5), "std:1e7 + x": math.Sqrt(0.5), "std:3": 0})
}

func TestPeriods(t *testing.T) {
	// The second harmonic gives two rises in each period, and the ripple gives none.
	measured(t, circle, 0, 1e-6, map[string]float64{
		"period:x": 2 * math.Pi, "period:1e-9*x": 2 * math.Pi, "period:x > 0.99": 2 * math.Pi, "period:x*y": math.Pi,
		"period:x*y + y/5": 2 * math.Pi, "period:x + sin(25*t)/10": 2 * math.Pi, "rate:x": 1 / (2 * math.Pi),
	})
	measured(t, neuron+"time: 20", 0, 1e-6, map[string]float64{"period:v": math.Log(3), "period:spike": math.Log(3)})
	measured(t, "equations: {dth/dt: 1.25 - 0.75*cos(th)}\ntime: 50", 0, 1e-6, map[string]float64{"period:th": 2 * math.Pi})
	const vanDerPol = "equations: {dx/dt: y, dy/dt: (1 - x^2)*y - x}\ninitial: {x: 6}\ntime: 150"
	measured(t, vanDerPol, 0, 1e-6, map[string]float64{"period:x": 6.6632868593})
	const noisy = "equations: {g: 1 - x^2 - y^2, dx/dt: g*x - y, dy/dt: g*y + x}\nnoise: {x: 0.05}\ninitial: {x: 1}\ntime: 600"
	measured(t, noisy, 0, 0.05, map[string]float64{"period:x": 2 * math.Pi})
}

func TestARestHasNoPeriod(t *testing.T) {
	for _, text := range []string{
		ramp, "equations: {dx/dt: -y - x/5, dy/dt: x}\ninitial: {x: 1}\ntime: 120",
		"equations: {dx/dt: 3 - y - x, dy/dt: x - 2}\ntime: 2000", "equations: {dx/dt: -y - x, dy/dt: x}\ninitial: {x: 1}\ntime: 2000",
	} {
		measured(t, text, 50, 0, map[string]float64{"period:x": math.NaN()})
	}
}

func TestRatesAndTimesOfEvents(t *testing.T) {
	interval := math.Log(3)
	measured(t, neuron+"time: 10", 2, 1e-7, map[string]float64{"rate:spike": 1 / interval, "rate": 1 / interval, "time:spike": 2 * interval})
	measured(t, neuron+"time: 1", 0, 0, map[string]float64{"rate:spike": 0, "time:spike": math.NaN(), "period:spike": math.NaN()})
	population := strings.Replace(neuron, "1.5", "[0.5, 1.5, 2]", 1) + "initial: {v: zeros(3)}\ntime: 10"
	measured(t, population, 0, 1e-7, map[string]float64{"rate:spike": (1/interval + 1/math.Ln2) / 3, "time:spike": math.Ln2})

	table := run(t, neuron+"time: 10", sweep.Study{Measures: measures{{Kind: sweep.Period, Of: "v"}, {Kind: sweep.Count}}})
	near(t, table, "count", 0, 9)
}

func TestMeansOverRepeats(t *testing.T) {
	const n = 50
	table := run(t, "parameters: {a: 0}\nequations: {dx/dt: 0}\ninitial: {x: 1e6*a + random(0)}\ntime: 1", sweep.Study{
		Vary: axes{{Name: "a", Values: []float64{0, 1}}}, Repeats: n, Measures: measures{{Kind: sweep.Final, Of: "x"}, {Kind: sweep.Final, Of: "sqrt(x - 2)"}},
	})
	means, x := table.Means(), table.Column("final:x")
	near(t, means, "a", 0, 0, 1)
	near(t, means, "final:x", 1e-8, stat.Mean(x[:n], nil), stat.Mean(x[n:], nil))
	near(t, means, "se:final:x", 1e-8, stat.StdErr(stat.StdDev(x[:n], nil), n), stat.StdErr(stat.StdDev(x[n:], nil), n))
	near(t, means, "n:final:sqrt(x - 2)", 0, 0, n)
}

func TestTheExponentPassesThroughResetsAndJumps(t *testing.T) {
	const driven = "equations: {dv/dt: 1.3 - v + 0.8*sin(2*pi*t/1.4)}\nevents: [{name: spike, when: v > 1, set: {v: 0}}]\ntime: 140"
	measured(t, driven, 70, 1e-5, map[string]float64{"exponent": -0.537654, "locking:spike": 1}) // from SciPy's spike times

	const relay = "equations: {dx/dt: y, dy/dt: -sign(x)}\ninitial: {x: 0.5}\nevents: [{name: turn, when: y > 0}]\ntime: 1000"
	table := run(t, relay, sweep.Study{Measures: measures{{Kind: sweep.Count}, {Kind: sweep.Exponent}, {Kind: sweep.Rate, Of: "turn"}, {Kind: sweep.Period, Of: "x"}}})
	near(t, table, "count", 0, 250)
	near(t, table, "exponent", 0.01, 0)
	near(t, table, "rate:turn", 1e-6, 0.25)
	near(t, table, "period:x", 1e-5, 4)
}

func TestADyingOscillationHasNoPeriod(t *testing.T) {
	const hopf = "equations: {dx/dt: %g*x - y - x*(x^2 + y^2), dy/dt: x + %[1]g*y - y*(x^2 + y^2)}\ninitial: {x: %g}\ntime: 400"
	for _, growth := range []float64{-0.02, -0.005, -0.0005, 0} {
		measured(t, fmt.Sprintf(hopf, growth, 0.5), 0, 0, map[string]float64{"period:x": math.NaN()})
	}
	for _, start := range []float64{0.05, 0.5} { // it approaches the cycle from within, and from without
		measured(t, fmt.Sprintf(hopf, 0.01, start), 0, 0.01, map[string]float64{"period:x": 2 * math.Pi})
	}
}

func TestTheFinalValueMayBeDelayed(t *testing.T) {
	for _, solver := range []string{"", "solver: {dt: 0.01}"} {
		measured(t, "equations: {dx/dt: -x, past: 'delay(x, 1)'}\ninitial: {x: 1}\ntime: 3\n"+solver, 0, 1e-6, map[string]float64{"final:past - x": math.Exp(-2) - math.Exp(-3)})
	}
}
