package ode

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/dynsim/dynsim/model"
)

func TestLatePulse(t *testing.T) {
	near(t, "v", solve(t, fault("late-pulse"), nil).Final[0], 0.297266307198, 1e-9)
}

func TestRemovableSingularity(t *testing.T) {
	r := solve(t, fault("removable-singularity"), nil)
	near(t, "alpha", r.Outputs[0].Data[0], 0.12, 1e-12)
	near(t, "n", r.Final[0], 0.102694111097, 1e-9)
}

func TestMethodsKeepTheirOrderAcrossSwitches(t *testing.T) {
	sys := system("equations: {x': 'x*(cos(t) + pulse(1.03, 2.2)/4 - if(t > 5.11, 0.5, 0))'}|initial: {x: 1}|time: 8")
	checkOrders(t, sys, math.Exp(math.Sin(8)+2.2/4-0.5*2.89))
}

// Nothing but the input moves x, so steps would grow without bound between its features.
func TestNoInputIsSkipped(t *testing.T) {
	root := math.Sqrt(math.Pi)
	for input, area := range map[string]float64{
		"pulse(700, 1e-6)":                             1e-6,
		"step(t - 700) - step(t - 700.01)":             0.01,
		"mod(t, 7) < 0.001":                            0.143,
		"mod(t, 3)":                                    333*4.5 + 0.5,
		"sign(t - 400) + (t > 0) + (t == 0)":           1200,
		"sin(t) > 0.9999":                              159 * 2 * math.Acos(0.9999),
		"mod(t^2, 1e5) < 10 and t > 900":               math.Sqrt(900010) - math.Sqrt(900000),
		"max(0, 1 - abs(t - 700)/0.01)":                0.01,
		"relu(1 - ((t - 700)/0.01)^2)":                 0.04 / 3,
		"clip((t - 700)*100, 0, 1)":                    299.995,
		"sum(pulse([100, 200.5], [0.01, 0.02]))":       0.03,
		"hold(t, [0, 700, 700.01], [0, 2, 0])":         0.02,
		"interp(t, [700, 700.01, 701], [0, 2, 0])":     1,
		"sum(sequence([[1, 0], [2, 3]], 0.01, 99.99))": 0.3,

		"exp(-((t - 700)/0.01)^2)":                            0.01 * root,
		"exp(-(t - 700)*(t - 700)/1e-4)":                      0.01 * root,
		"2.718281828459045^(-1e4*(t - 700)^2)":                0.01 * root,
		"sum(exp(-((t - [30, 700])/0.01)^2))":                 0.02 * root,
		"exp(-((mod(t, 100) - 70)/0.01)^2)":                   0.1 * root,
		"((t - 700)/0.01)^2 * exp(-((t - 700)/0.01)^2)":       0.005 * root,
		"1/cosh((t - 700)*100)^2":                             0.02,
		"sigmoid((t - 700)*1e3) * sigmoid((700.1 - t)*1e3)":   0.1,
		"tanh((t - 700)*1e3) - tanh((t - 700.1)*1e3)":         0.2,
		"1/(1 + ((t - 700)*100)^8)":                           0.01 * math.Pi / 4 / math.Sin(math.Pi/8),
		"if(t > 700, (t - 700)*100*exp(-(t - 700)*100), 0)":   0.01,
		"exp(1e4*(cos((t - 50)*2*pi/100) - 1))":               1000 / math.Sqrt(2*math.Pi*1e4) * (1 + 1/8e4),
		"(1 + ((t - 700)*100)^2)^-3":                          0.03 * math.Pi / 8,
		"sqrt(relu(1 - ((t - 700)*100)^2))":                   0.005 * math.Pi,
		"amax([0, 1 - ((t - 700)*100)^2])":                    0.04 / 3,
		"argmax([0, 1 - ((t - 700)*100)^2])":                  0.02,
		"sin(pi*t/1000)^1e5":                                  1000 / math.Sqrt(math.Pi*5e4) * (1 - 1/4e5),
		"sin(pi*t/100)^1000":                                  1000 * 0.0252250181783608,
		"if(t > 700 and t < 700.1, sin((t - 700)*pi/0.1), 0)": 0.2 / math.Pi,
	} {
		for _, method := range []string{"auto", "dop853", "rodas5p"} {
			r, err := Solve(t.Context(), system(fmt.Sprintf("equations: {x': %q}|time: 1000", input)), with(model.Solver{Method: method}))
			if err != nil || r.Steps > 20000 {
				t.Errorf("%s by %s: %v after %d steps", input, method, err, r.Steps)
			}
			near(t, input+" by "+method, r.Final[0], area, 1e-6*area)
		}
	}
}

// Here s is a clock, y rests at 0, and p nears 1 ever more slowly.
func TestNoBumpOfTheStateIsSkipped(t *testing.T) {
	crest := math.Acos(0.99)
	for input, area := range map[string]float64{
		"exp(-((s - 700)*100)^2)":                     0.01 * math.SqrtPi,
		"exp(-((t - y - 700)*100)^2)":                 0.01 * math.SqrtPi,
		"(1 - p)*exp(-((p - 0.5)*1e4)^2)":             1e-4 * math.SqrtPi,
		"tanh((s - 700)*1e3) - tanh((s - 700.1)*1e3)": 0.2,
		"relu(1 - ((s - 700)*100)^2)":                 0.04 / 3,
		"relu(y + sin(t) - 0.99)":                     159 * 2 * (math.Sin(crest) - 0.99*crest),
		"y + sin(t) > 0.99":                           159 * 2 * crest,
	} {
		r := solve(t, system(fmt.Sprintf("equations: {x': %q, s': 1, y': -y, p': 1 - p}|time: 1000", input)), nil)
		near(t, input, r.Final[0], area, 1e-6*area)
	}
}

func TestRandomPulsesHaveTheirArea(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	sys := must(system("parameters: {a: 0, w: 1}|equations: {x': 'pulse(a, w)', y': 'exp(-((t - a)/w)^2)'}|time: [-60, 60]").Free("a", "w"))
	for _, dt := range []float64{0, 0.7} {
		in := must(NewIntegrator(sys, &Settings{Solver: model.Solver{Dt: dt}}, 1))
		for range 200 {
			start, width := 100*random.Float64()-50, math.Pow(10, -5*random.Float64())
			in.Reset(0, Start{Inputs: []float64{start, width}})
			if err := in.Advance(t.Context(), 60); err != nil {
				t.Fatal(err)
			}
			x := in.State(nil, 0)
			if near(t, "the pulse", x[0], width, 1e-13); dt == 0 {
				near(t, "the bump", x[1], width*math.SqrtPi, 1e-6*width)
			}
		}
	}
}

func TestSwitchesOnTheGridCostNoSteps(t *testing.T) {
	for _, events := range []string{"", "|events: [{when: x < -1}]"} {
		r := solve(t, system("equations: {x': floor(t/0.1)}|time: 100|solver: {method: euler, dt: 0.1}"+events), nil)
		if near(t, "x", r.Final[0], 0.1*999*500, 1e-8); r.Steps != 1000 {
			t.Errorf("took %d steps", r.Steps)
		}
	}
}

// Here x is an ordinary state, which passes 50 at the speed 0.95, and u = sin(t) has 159 crests.
func TestNoWindowOfAStateIsSkipped(t *testing.T) {
	crest := math.Acos(0.9999)
	for input, area := range map[string]float64{
		"(tanh(500*(x - 50)) - tanh(500*(x - 50.01)))/2":                     0.01 / 0.949995,
		"sigmoid(2000*(x - 50))*sigmoid(2000*(50.02 - x))":                   0.02 / 0.94999,
		"(erf(900*x - 45000) + erfc(900*x - 45009) - 1)/2":                   0.01 / 0.949995,
		"relu(x - 50) - relu(x - 50.01)*2 + relu(x - 50.02)":                 1e-4 / 0.94999,
		"clip(100*(x - 50), 0, 1) - clip(100*(x - 50.01), 0, 1)":             0.01 / 0.94999,
		"max(0, min(x - 50, 50.2 - x))":                                      0.01 / 0.9499,
		"relu((x - 50)*(50.2 - x))":                                          0.008 / 6 / 0.9499,
		"sum(tanh(500*(x - [50, 500])) - tanh(500*(x - [50.01, 500.01])))/2": 0.01/0.949995 + 0.01/0.499995,
		"relu(u - 0.9999)*1e3":                                               159 * 2e3 * (math.Sin(crest) - 0.9999*crest),
	} {
		for _, method := range []string{"auto", "dop853", "rodas5p"} {
			driver := "x': 1 - x/1000}"
			if strings.Contains(input, "u -") {
				driver = "u': w, w': -u}|initial: {w: 1}"
			}
			sys := system(fmt.Sprintf("equations: {q': %q, %s|time: 1000", input, driver))
			near(t, input+" by "+method, solve(t, sys, with(model.Solver{Method: method})).Final[0], area, 5e-3*area)
		}
	}
}
