package family

import (
	"cmp"
	"math"
	"strings"

	"github.com/dynsim/dynsim/model"
)

// Facts holds what is known of an activation with a positive gain. Its formulas
// are expressions of u and gain.
type Facts struct {
	Phi string
	// G is the integral from 0 to u of u*phi'(u), a neuron's term in the energy.
	// Unlike the textbook's integral of the inverse, it is finite where phi
	// saturates. It is empty if phi is not monotone.
	G string
	// Inverse is empty unless phi strictly increases. It is finite at the ends of the range.
	Inverse string
	// Low and High bound the output.
	Low, High float64
	// Slope bounds |phi'| at gain 1, closely. It is infinite for a jump.
	Slope float64
}

// Monotone reports whether phi never decreases, as the energy theorems require.
func (f Facts) Monotone() bool { return f.G != "" }

// Misses reports whether y is outside the range of phi, as NaN is.
func (f Facts) Misses(y float64) bool { return !(y >= f.Low && y <= f.High) }

// entropy is G of the logistic function, for z >= 0.
func entropy(z string) string {
	return strings.ReplaceAll("(log(2) - log1p(exp(-z)) - z*exp(-z)/(1 + exp(-z)))", "z", z)
}

var (
	inf   = math.Inf(1)
	facts = map[string]Facts{
		"tanh":      {"tanh(gain*u)", entropy("2*gain*abs(u)") + "/gain", "atanh(clip(u, 2^-53 - 1, 1 - 2^-53))/gain", -1, 1, 1},
		"logistic":  {"sigmoid(gain*u)", entropy("gain*abs(u)") + "/gain", "2*atanh(clip(2*u - 1, 2^-53 - 1, 1 - 2^-53))/gain", 0, 1, 0.25},
		"arctan":    {"atan(pi/2*gain*u)*2/pi", "log1p((pi/2*gain*u)^2)*2/(pi^2*gain)", "tan(pi/2*clip(u, -1, 1))*2/(pi*gain)", -1, 1, 1},
		"linear":    {"gain*u", "gain*u^2/2", "u/gain", -inf, inf, 1},
		"piecewise": {"clip(gain*u + 1/2, 0, 1)", "min((gain*u)^2, 1/4)/(2*gain)", "", 0, 1, 1},
		"square":    {"relu(gain*u)^2/(1 + relu(gain*u)^2)", "(atan(relu(gain*u)) - relu(gain*u)/(1 + relu(gain*u)^2))/gain", "", 0, 1, 0.65},
		"relu":      {"relu(gain*u)", "gain*relu(u)^2/2", "", 0, inf, 1},
		"constant":  {"gain + 0*u", "0*u", "", 0, inf, 0},
		"threshold": {"step(gain*u)", "0*u", "", 0, 1, inf},
		"sign":      {"sign(gain*u)", "0*u", "", -1, 1, inf},
		"gaussian":  {"exp(-(gain*u)^2/2)", "", "", 0, 1, 0.607},
	}
)

// FactsOf returns what is known of an activation, by default tanh. It returns the zero Facts for an unknown one.
func FactsOf[Name ~string](activation Name) Facts { return facts[cmp.Or(string(activation), "tanh")] }

// Functions returns the equations that define phi(u) and, if phi is monotone, G(u).
// The model must have a parameter named gain.
func (f Facts) Functions() []model.Def {
	if !f.Monotone() {
		return model.Defs("phi(u): " + f.Phi)
	}
	return model.Defs("phi(u): " + f.Phi + "; G(u): " + f.G)
}
