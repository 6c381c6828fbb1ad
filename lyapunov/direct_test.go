package lyapunov

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/fixture/cases"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/modelfile"
)

func built(t *testing.T, spec model.Spec) *model.System {
	t.Helper()
	sys, err := spec.Build()
	if err != nil {
		t.Fatal(err)
	}
	return sys
}

func parsed(t *testing.T, text string) *model.System {
	t.Helper()
	file, err := modelfile.Parse("model.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return built(t, file.Spec)
}

func analyzed(t *testing.T, sys *model.System, settings *Settings) *Analysis {
	t.Helper()
	a, err := Analyze(t.Context(), sys, settings)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// plane is a system of x and y over [-2, 2]^2.
func plane(t *testing.T, equations, energy string) *model.System {
	return built(t, model.Spec{Equations: model.Defs(equations), Energy: model.Value{Text: energy}, Region: model.Defs("x: [-2, 2]; y: [-2, 2]")})
}

func TestReferenceEnergies(t *testing.T) {
	for _, c := range cases.All() {
		if c.Expect.Energy == "" {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			a := analyzed(t, c.System(), &Settings{Boxes: 3000})
			want := Proven
			if !c.Expect.EnergyDecreases {
				want = Violated
			} else if c.Name == "oja_principal_component" { // its energy is undefined at the origin
				want = Unproven
			}
			if got := a.Energy; got.Verdict != want || got.Conserved != c.Expect.EnergyConserved {
				t.Errorf("got %+v, want %s", got, want)
			}
			for _, r := range a.Regions {
				if !r.Proven {
					t.Errorf("no region: %+v", r)
				}
			}
		})
	}
}

func TestVerdicts(t *testing.T) {
	const hopfield, hopfieldEnergy = "x': -x + 1.3*f(y) - 0.2; y': -y + 1.3*f(x); ", "-1.3*f(x)*f(y) + 0.2*f(x) + G(f(x)) + G(f(y))"
	for name, c := range map[string]struct {
		equations, energy string
		want              Verdict
		words             string
	}{
		"narrow strip":       {"x': -x + 2*exp(-((x - 0.7313)/0.001)^2); y': -y/100", "x^2 + y^2", Violated, ""},
		"tiny spot":          {"x': -x + 2*exp(-((x - 0.7313)^2 + (y - 0.1)^2)*1e10); y': -y", "x^2 + y^2", Violated, ""},
		"barely unstable":    {"x': 1e-8*x - y - x^3; y': x - y^3", "x^2 + y^2", Violated, ""},
		"cross terms":        {"x': -x + tanh(y); y': -y + sin(x)/2", "x^2 + y^2", Proven, ""},
		"false centre":       {"x': -y - x*(x^2 + y^2); y': x - y*(x^2 + y^2)", "x^2 + y^2", Proven, "algebra"},
		"pendulum":           {"x': y; y': -sin(x)", "y^2/2 - cos(x)", Proven, "the rate is 0"},
		"damped pendulum":    {"x': y; y': -sin(x) - tanh(y)/3", "y^2/2 - cos(x)", Proven, "algebra"},
		"zero on a diagonal": {"x': y - x; y': x - y", "x^2 + y^2", Proven, "algebra"},
		"gradient":           {"x': -3*grad(J, x); y': -grad(J, y); J: (exp(x*y) - 2)^2 + x^4", "J", Proven, "gradient flow"},
		"ascent":             {"x': 3*grad(J, x); y': -grad(J, y); J: (exp(x*y) - 2)^2 + x^4", "J", Violated, ""},
		"kinks":              {"x': -x; y': -y", "abs(x) + max(y, -2*y)", Proven, ""},
		"a step upward":      {"x': 1; y': 0", "floor(x)", Unproven, "jump"},
		"a pole":             {"x': 1; y': 0", "1/x", Unproven, "undefined"},
		"sliding":            {"x': -sign(x)*(2 + y^2); y': -y", "abs(x) + y^2", Unproven, "slide"},
		"on a switch":        {"x': -x; y': y*(1 - 2*(x > 0) - 2*(x < 0))", "y^2", Unproven, "undecided"},
		"a wide switch":      {"x': -x; y': y*(relu(-x) - relu(atan(relu(x))))", "y^2", Violated, ""},
		"switched damping":   {"x': y; y': -x - if(y > 0, 1, 2)*y", "x^2 + y^2", Proven, "algebra"},
		"inverse of tanh":    {hopfield + "f(u): tanh(2*u); G(p): (p*atanh(p) + log(1 - p^2)/2)/2", hopfieldEnergy, Proven, "algebra"},
		"entropy of tanh":    {hopfield + "f(u): tanh(u); G(p): ((1 + p)*log((1 + p)/2) + (1 - p)*log((1 - p)/2))/2", hopfieldEnergy, Proven, "algebra"},
		"entropy":            {hopfield + "f(u): sigmoid(3*u); G(p): (p*log(p) + (1 - p)*log(1 - p))/3", hopfieldEnergy, Proven, "algebra"},
		"entropy spelt out":  {hopfield + "f(u): 1/(1 + exp(-3*u)); G(p): (p*log(p) + (1 - p)*log(1 - p))/3", hopfieldEnergy, Proven, "algebra"},
		"the wrong entropy":  {hopfield + "f(u): sigmoid(3*u); G(p): (p*log(p) + (1 - p)*log(1 - p))/2", hopfieldEnergy, Violated, ""},
		"unknown identity":   {"x': y*(sin(x)^2 + cos(x)^2); y': -x", "x^2 + y^2", Unproven, "undecided"},
	} {
		t.Run(name, func(t *testing.T) {
			sys := plane(t, c.equations, c.energy)
			got := analyzed(t, sys, &Settings{NoRegions: true, Boxes: 10_000}).Energy
			if got.Verdict != c.want || !strings.Contains(got.Reason, c.words) {
				t.Fatalf("got %+v, want %s, %q", got, c.want, c.words)
			}
			if found := got.Counterexample; c.want == Violated && !(found.Proven && found.Rate > 0) {
				t.Errorf("got %+v", found)
			}
		})
	}
}

func TestArraysAreDecidedAtAnySize(t *testing.T) {
	const data = "parameters: {X: \"normal(40, 300)\", d: normal(40), m: 0.5, eta: 2}\ninitial: {w: zeros(300), p: zeros(300)}\n"
	const loss = "equations:\n  J: mean((d - tanh(X @ w))^2)/2\n"
	const network = "parameters: {A: \"normal(60, 60)/8\", W: A + A.T + skew*(A - A.T), skew: 0.5}\ninitial: {v: zeros(60)}\n" +
		"equations: {y: tanh(v), v': -v + W @ y}\nenergy: -y @ W @ y / 2 + sum(v*y - log(cosh(v)))"
	for text, want := range map[string]Verdict{
		data + loss + "  w': -eta*grad(J, w)\n  p': -grad(K, p)\n  K: sum(p^2)\nenergy: J + K": Proven,
		data + loss + "  w': p\n  p': (-eta*p - grad(J, w))/m\nenergy: J + m*sum(p^2)/2":       Proven,
		data + loss + "  w': p\n  p': (-eta*p - grad(J, w))/m\nenergy: J":                      Violated,
		network: Violated,
		"parameters: {m: [1, 0]}\ninitial: {x: [1, 1]}\nequations:\n  x': if(m > 0, -x, x)\nenergy: sum(x^2)": Violated,
	} {
		if got := analyzed(t, parsed(t, text), nil).Energy; got.Verdict != want || want == Violated && !got.Counterexample.Proven {
			t.Errorf("got %s, %s; want %s for\n%s", got.Verdict, got.Reason, want, text)
		}
	}
}

// Arithmetic on literal arrays is folded anew for each gradient, and gives constants that are equal but not the same.
func TestAGradientFlowWithLiteralArraysIsRecognised(t *testing.T) {
	sys := parsed(t, `
initial: {x: [1, 2]}
equations:
  J: sum((exp([1, 2]*x/3) - [3, 4])^2) + ([[1, 2], [3, 4]] @ x) @ sin(x) + [2, 5] @ x
  x': -grad(J, x)
energy: J`)
	if got := analyzed(t, sys, &Settings{NoRegions: true}).Energy; got.Reason != gradientFlow {
		t.Errorf("got %+v", got)
	}
}

func TestDefiniteness(t *testing.T) {
	for energy, want := range map[string]Answer{"x^2 + y^2": Yes, "x^2 - y^2": No, "(x - 1)^2 + y^2": No, "x^2": Undecided} {
		if got := analyzed(t, plane(t, "x': y; y': -x", energy), nil).Definite; len(got) != 1 || got[0] != want {
			t.Errorf("%s: got %v, want %s", energy, got, want)
		}
	}
}

func TestAConservedEnergyIsDefiniteAboutAnInexactCentre(t *testing.T) {
	a := analyzed(t, plane(t, "x': y; y': 1 - 3*x", "y^2 + 3*x^2 - 2*x"), nil)
	if !a.Energy.Conserved || a.Definite[0] != Yes {
		t.Errorf("got %+v, %v", a.Energy, a.Definite)
	}
}

func TestLevelsHoldWhereTheEdgeIsInvariant(t *testing.T) {
	const text = "model: cohen-grossberg\nparameters: {r: [1, 0.9], c: [[1, 1.5], [1.5, 1]]}\nregion: {x: [0, 1.5]}\n" +
		"equations: {a(u): u, b(u): r, B(u): r*u}"
	const saddle = -(0.28 + 0.9*0.48) / 2
	regions := analyzed(t, parsed(t, text), nil).Regions
	if len(regions) != 2 {
		t.Fatalf("got %+v", regions)
	}
	for _, r := range regions {
		if r.Matrix != nil || r.Level > saddle || r.Level < saddle-0.002 {
			t.Errorf("got %+v, want the level %v", r, saddle)
		}
	}
}

func TestReversedVanDerPolLevel(t *testing.T) {
	c := cases.Named("reversed_van_der_pol")
	regions, want := analyzed(t, c.System(), nil).Regions, c.Expect.CertifiedLevel
	if r := regions[0]; len(regions) != 1 || !r.Proven || !r.Largest || r.Level > want || r.Level < 0.99*want ||
		!mat.EqualApprox(r.Matrix, mat.NewDense(2, 2, []float64{1.5, -0.5, -0.5, 1}), 1e-12) {
		t.Errorf("got %+v, want the level %v", regions, want)
	}
}

func TestEnergyLevelsReachTheirOwnSaddle(t *testing.T) {
	// Wells at -2, 0 and 2 have a low pass at -1 and, through a slope in V, a higher one at 1.
	const potential = "x^6/6 - 5*x^4/4 + 2*x^2 + 0.3*x"
	pass := func(x float64) float64 {
		for range 20 {
			x -= (math.Pow(x, 5) - 5*x*x*x + 4*x + 0.3) / (5*math.Pow(x, 4) - 15*x*x + 4)
		}
		return math.Pow(x, 6)/6 - 1.25*math.Pow(x, 4) + 2*x*x + 0.3*x
	}
	for _, c := range [][2]string{
		{"x': -grad(U, x); y': -y; U: " + potential, "U + y^2/2"},
		{"x': y; y': -y - grad(U, x); U: " + potential, "U + y^2/2"},
	} {
		sys := built(t, model.Spec{Equations: model.Defs(c[0]), Energy: model.Of(c[1]), Region: model.Defs("x: [-3, 3]; y: [-4, 4]")})
		regions := analyzed(t, sys, nil).Regions
		for i, want := range []float64{pass(-1), pass(-1), pass(1)} {
			r := regions[i]
			depth := want - sys.Eval(0, r.Equilibrium, sys.Energy)[0].Data[0]
			if r.Matrix != nil || !r.Largest || r.Level > want || r.Level < want-0.01*depth {
				t.Errorf("%s: got %+v, want the level %v", c[0], r, want)
			}
		}
	}
}
