package additive

// An Activation names the function phi that turns a neuron's voltage into its output. The default is Tanh.
type Activation string

// The activations, each of z = gain*u.
const (
	Tanh      Activation = "tanh"
	Logistic  Activation = "logistic"  // 1/(1 + exp(-z))
	Arctan    Activation = "arctan"    // atan(z*pi/2) / (pi/2)
	Linear    Activation = "linear"    // z
	Piecewise Activation = "piecewise" // z + 1/2, kept between 0 and 1
	Square    Activation = "square"    // z^2/(1 + z^2) for z > 0, and otherwise 0
	ReLU      Activation = "relu"      // max(z, 0)
	Constant  Activation = "constant"  // the gain, whatever u is
	Threshold Activation = "threshold" // 1 from z = 0 up, and otherwise 0
	Sign      Activation = "sign"      // -1, 0 or 1
	Gaussian  Activation = "gaussian"  // exp(-z^2/2)
)

// Activations lists them all.
var Activations = []Activation{Tanh, Logistic, Arctan, Linear, Piecewise, Square, ReLU, Constant, Threshold, Sign, Gaussian}
