package phase

import (
	"math"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/branch"
	"github.com/dynsim/dynsim/phase/internal/orbit"
)

// A Diagram shows how equilibria and cycles change with a parameter. Goroutines may share one.
//
// Each of its states is a flat state, followed by the values of the expressions that were to be shown. Of the branches
// and points that a symmetry makes equivalent it holds one, except that it lists both of a pair of mirror images.
type Diagram struct {
	Parameter string
	From, To  float64
	// Region holds the branches. Where the model gives none, it covers those derived across the range.
	Region equilibrium.Region
	// Branches are cut at each point, so each has one stability.
	Branches []Branch
	// Points are those of the equilibria, and CyclePoints those of the cycles. Both are sorted by value.
	Points      []Bifurcation
	Cycles      []CycleBranch
	CyclePoints []CycleBifurcation
	// Complete means it is proven that the region has no fold or branch point, and so no closed branch, farther
	// than 0.2% of the region and the range from those listed.
	Complete bool
	// Totals is the number of weighted sums of the state that are conserved. They keep their initial values.
	Totals   int
	Warnings []string

	orbits [][]int // for each element, the signed elements from 1 that symmetries take it to
}

// A Branch is a curve of equilibria: the state States[i] at the parameter's value Values[i].
type Branch struct {
	Stable bool
	// Unstable is the number of eigenvalues with a positive real part. A large network may have more.
	Unstable int
	// Copies is the number of equivalent branches that this one stands for, itself included.
	Copies float64
	Values []float64
	States [][]float64
}

// A CycleBranch is a part of a family of cycles with one stability, in order along the family.
type CycleBranch struct {
	// Family numbers the families from 0.
	Family          int
	Stable          bool
	Values, Periods []float64
	// States holds a flat state on each cycle, and nothing more. Min and Max hold the range of each element.
	States, Min, Max [][]float64
}

// Type is the nature of a bifurcation.
type Type string

// The bifurcations of equilibria.
const (
	Fold          Type = branch.Fold
	Hopf          Type = branch.Hopf
	Pitchfork     Type = branch.Pitchfork
	Transcritical Type = branch.Transcritical
	// BranchPoint is any other meeting of branches, as where symmetry takes several eigenvalues through 0 at once.
	BranchPoint Type = branch.BranchPoint
	// Border is a change of stability at a kink of the rates, or the end of a branch at the threshold of a reset.
	Border Type = branch.Border
)

// The bifurcations of cycles.
const (
	FoldOfCycles   = Type(orbit.Fold)
	PeriodDoubling = Type(orbit.PeriodDoubling)
	NeimarkSacker  = Type(orbit.Torus)
	BranchOfCycles = Type(orbit.BranchPoint)
	// Homoclinic is the end of a family on a saddle, and SNIC its end on a fold of equilibria.
	Homoclinic = Type(orbit.Homoclinic)
	SNIC       = Type(orbit.SNIC)
)

// The bifurcations of equilibria that need two parameters.
const (
	Cusp           Type = branch.Cusp
	BogdanovTakens Type = branch.BogdanovTakens
	// Bautin is a Hopf point whose first Lyapunov coefficient is 0.
	Bautin     Type = branch.Bautin
	ZeroHopf   Type = branch.ZeroHopf
	DoubleHopf Type = branch.DoubleHopf
)

// names holds each type's name in a sentence, and its label in a picture, which is mostly MatCont's.
var names = map[Type][2]string{
	Fold: {"fold", "LP"}, Hopf: {"Hopf", "H"}, Pitchfork: {"pitchfork", "PF"}, Transcritical: {"transcritical", "TC"},
	BranchPoint: {"branch point", "BP"}, Border: {"border", "B"},
	FoldOfCycles: {"fold of cycles", "LPC"}, PeriodDoubling: {"period doubling", "PD"}, NeimarkSacker: {"torus", "NS"},
	BranchOfCycles: {"branch point of cycles", "BPC"}, Homoclinic: {"homoclinic", "HC"}, SNIC: {"SNIC", "SNIC"},
	Cusp: {"cusp", "CP"}, BogdanovTakens: {"Bogdanov-Takens", "BT"}, Bautin: {"Bautin", "GH"},
	ZeroHopf: {"zero-Hopf", "ZH"}, DoubleHopf: {"double Hopf", "HH"},
}

// Name returns the type as a sentence would have it.
func (t Type) Name() string { return names[t][0] }

// Abbreviation returns the usual label of the type.
func (t Type) Abbreviation() string { return names[t][1] }

// Criticality says whether what is born at a Hopf point or a pitchfork attracts along the critical directions.
type Criticality string

// The kinds of criticality.
const (
	Supercritical Criticality = branch.Supercritical
	Subcritical   Criticality = branch.Subcritical
	// Degenerate means that the first Lyapunov coefficient cannot be told from 0, or that several pairs cross at once.
	Degenerate Criticality = branch.Degenerate
)

// A Bifurcation is a point at which a branch of equilibria changes.
type Bifurcation struct {
	Type  Type
	Value float64
	State []float64
	// Criticality is given for a Hopf point and a pitchfork.
	Criticality Criticality
	// Omega is the angular frequency at a Hopf point, and Lyapunov its first Lyapunov coefficient, for an eigenvector of length 1.
	Omega, Lyapunov float64
	// Copies is the number of equivalent points that this one stands for, itself included.
	Copies float64
}

// String names the bifurcation, as in "supercritical Hopf".
func (b Bifurcation) String() string {
	return strings.TrimSpace(string(b.Criticality) + " " + b.Type.Name())
}

// A CycleBifurcation is a point at which a family of cycles changes or ends. At a homoclinic or SNIC end the period is
// infinite, and the fields are those of the last cycle that was computed.
type CycleBifurcation struct {
	Type            Type
	Value, Period   float64
	State, Min, Max []float64
}

// Images returns the values that an element takes over a state and all its images under symmetry, in a fixed order.
func (d *Diagram) Images(element int, state []float64) (values []float64) {
	if element >= len(d.orbits) {
		return []float64{state[element]}
	}
	for _, member := range d.orbits[element] {
		values = append(values, math.Copysign(1, float64(member))*state[max(member, -member)-1])
	}
	return values
}

// Liveliest returns the first element that varies much along the equilibria or, if none does, along the cycles.
func (d *Diagram) Liveliest() int {
	const much, rounding = 0.05, 1e-6
	var equilibria, cycles [][]float64
	for _, b := range d.Branches {
		equilibria = append(equilibria, b.States...)
	}
	for _, b := range d.Cycles {
		cycles = slices.Concat(cycles, b.Min, b.Max)
	}
	for _, states := range [][][]float64{equilibria, cycles} {
		if len(states) == 0 {
			continue
		}
		low, high := slices.Clone(states[0]), slices.Clone(states[0])
		for _, x := range states {
			vector.Widen(low, high, x)
		}
		spreads := make([]float64, len(d.Region.Min))
		for i := range spreads {
			spreads[i] = (high[i] - low[i]) / (d.Region.Max[i] - d.Region.Min[i])
		}
		if widest := slices.Max(spreads); widest > rounding {
			return slices.IndexFunc(spreads, func(spread float64) bool { return spread >= much*widest })
		}
	}
	return 0
}
