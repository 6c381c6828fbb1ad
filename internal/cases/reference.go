package cases

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/dynsim/dynsim/model"
)

// Case is a system of scalar equations with values found independently of dynsim.
// Runs start at t = 0.
type Case struct {
	Name       string
	Parameters map[string]float64
	Equations  Equations
	Initial    State
	End        float64 `json:"t_end"`
	RTol, ATol float64 // attain Expect.Final; if 0, then 1e-9 and 1e-12 do
	Expect     Expect
	Tolerance  map[string]Tolerance // by the JSON name of a field of Expect
	Method     string               // how the values were found
}

// State holds a value for each state's name.
type State = map[string]float64

// Expect holds what is known of a Case. Lists of equilibria, eigenvalues, multipliers and
// bifurcations are unordered, and a complex number is [re, im].
type Expect struct {
	Final     State // at End
	FixedStep []struct {
		Scheme string
		Dt     float64
		Steps  int
		State  State
	} `json:"fixed_step"`

	Box        map[string][2]float64
	Equilibria []struct { // all of those in Box
		State       State
		Eigenvalues [][2]float64
		Type        string
	}
	EquilibriumSet *struct { // where equilibria are not isolated
		ZeroOf      string `json:"zero_of"`
		Dimension   int
		Eigenvalues [][2]float64
		Type        string
	} `json:"equilibrium_set"`

	Energy          string
	EnergyBox       map[string][2]float64 `json:"energy_box"`       // replaces Box for the energy
	EnergyEndpoints []float64             `json:"energy_endpoints"` // at 0 and at End
	EnergyDecreases bool                  `json:"energy_decreases"`
	EnergyConserved bool                  `json:"energy_conserved"`
	LyapunovMatrix  [][]float64           `json:"lyapunov_matrix"` // P in A'P + PA = -I
	CertifiedLevel  float64               `json:"certified_level"` // the supremum of levels of x'Px with V' < 0

	LyapunovTime      float64   `json:"lyapunov_time"` // average over at least this long
	LyapunovExponents []float64 `json:"lyapunov_exponents"`

	Period         float64      // of the orbit reached from Initial
	Floquet        [][2]float64 // with the trivial 1
	BasinFractions []struct {   // shares of Box; the rest diverges
		State    State
		Fraction float64
	} `json:"basin_fractions"`

	Sweep struct {
		Parameter string
		From, To  float64
	}
	Bifurcations []struct {
		Type         string
		Value, Omega float64
		State        State
	}
}

// Tolerance says how far a value may be from its reference.
type Tolerance struct{ Abs, Rel float64 }

// Near reports whether |got - want| <= Abs + Rel |want|.
func (t Tolerance) Near(got, want float64) bool {
	return math.Abs(got-want) <= t.Abs+t.Rel*math.Abs(want)
}

// Equation gives the rate of one state.
type Equation struct{ State, Rate string }

// Equations are in the order of the file, which is the order of the state vector.
type Equations []Equation

// UnmarshalJSON reads an object and keeps the order of its keys.
func (e *Equations) UnmarshalJSON(text []byte) error {
	var rates map[string]string
	if err := json.Unmarshal(text, &rates); err != nil {
		return err
	}
	tokens := json.NewDecoder(bytes.NewReader(text))
	for range rates {
		must(tokens.Token()) // the opening brace, or the rate before
		name := must(tokens.Token()).(string)
		*e = append(*e, Equation{name, rates[name]})
	}
	return nil
}

// All returns the reference cases.
func All() []Case { return decode[[]Case]("reference.json") }

// Named returns one reference case, such as "lorenz". It panics if there is none.
func Named(name string) Case {
	for _, c := range All() {
		if c.Name == name {
			return c
		}
	}
	panic("cases: no case is named " + name)
}

// Vector lists a state in the order of the equations.
func (c Case) Vector(s State) []float64 {
	x := make([]float64, len(c.Equations))
	for i, e := range c.Equations {
		x[i] = s[e.State]
	}
	return x
}

// Spec returns the case as a model, with its energy and its box where it has them.
func (c Case) Spec() *model.Spec {
	spec := &model.Spec{Name: c.Name, Time: model.Of(c.End), Energy: model.Of(c.Expect.Energy)}
	for _, name := range slices.Sorted(maps.Keys(c.Parameters)) {
		spec.Parameters = append(spec.Parameters, model.Define(name, c.Parameters[name]))
	}
	for _, e := range c.Equations {
		spec.Equations = append(spec.Equations, model.Define(e.State+"'", e.Rate))
		spec.Initial = append(spec.Initial, model.Define(e.State, c.Initial[e.State]))
		if box, ok := c.Expect.Box[e.State]; ok {
			spec.Region = append(spec.Region, model.Define(e.State, box[:]))
		}
	}
	return spec
}

// System returns the case's [Case.Spec], built.
func (c Case) System() *model.System { return must(c.Spec().Build()) }
