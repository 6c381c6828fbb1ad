package art

// The options of a [Family]. The first value of each is its default.
type (
	// A Coding turns features in [0, 1] into the input of F1.
	Coding string
	// A Scaling brings raw features into [0, 1].
	Scaling string
	// An Algorithm is how the results are computed.
	Algorithm string
	// A Competition is how many nodes of F2 are active at once.
	Competition string
	// A Rest says what becomes of the time after a presentation has settled.
	Rest string
)

// The values of the options.
const (
	Plain       Coding = "none"
	Complement  Coding = "complement"  // u, and then 1 - u
	Thermometer Coding = "thermometer" // levels bits for each feature, the first round(levels*u) set

	Unscaled Scaling = "none"
	MinMax   Scaling = "minmax" // each feature by its least and greatest value in the patterns

	Equations Algorithm = "ode"
	Discrete  Algorithm = "discrete"

	Winner      Competition = "winner"
	Distributed Competition = "distributed" // graded activity, for recall from given templates

	Skip      Rest = "skip"
	Integrate Rest = "integrate"
)

// All values of each option.
var (
	Codings      = []Coding{Plain, Complement, Thermometer}
	Scalings     = []Scaling{Unscaled, MinMax}
	Algorithms   = []Algorithm{Equations, Discrete}
	Competitions = []Competition{Winner, Distributed}
	Rests        = []Rest{Skip, Integrate}
)

// Family is ART as a model file names it. Its parameters are the fields of [Network].
type Family struct {
	// Map makes it ARTMAP, which learns labels.
	Map       bool
	Coding    Coding
	Scaling   Scaling
	Algorithm Algorithm
	F2        Competition
	Rest      Rest
}

// ChecksItself tells [ode.Options.CheckStep] to leave these runs alone. A shorter step moves the
// corners of their ramps and no result, and the discrete algorithm is their check.
func (Family) ChecksItself() {}
