package phase

import (
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
)

// A Diagram shows how equilibria and stable cycles change with a parameter.
type Diagram struct {
	Parameter string
	From, To  float64
	// Region holds the branches. Where the model gives none, it covers those derived across the range.
	Region equilibrium.Region
	// Branches are cut at each point, so each has one stability.
	Branches []Branch
	// Points are sorted by value.
	Points   []Bifurcation
	Cycles   []CycleBranch
	Warnings []string
}

// A Branch is a curve of equilibria: the flat state States[i] at the parameter's value Values[i].
type Branch struct {
	Stable bool
	Values []float64
	States [][]float64
}

// A CycleBranch is a family of stable limit cycles, with the period and the range of each element at rising values.
type CycleBranch struct {
	Values, Periods []float64
	Min, Max        [][]float64
}

// Type is the nature of a bifurcation.
type Type string

// The types of bifurcation.
const (
	Fold          Type = "fold"
	Hopf          Type = "hopf"
	Pitchfork     Type = "pitchfork"
	Transcritical Type = "transcritical"
	// BranchPoint is any other meeting of branches, as where symmetry takes several eigenvalues through 0 at once.
	BranchPoint Type = "branch"
	// Border is a change of stability by a jump of the eigenvalues, at a kink of the rates.
	Border Type = "border"
)

// Criticality says whether what is born at a Hopf point or a pitchfork attracts along the critical directions.
type Criticality string

// The kinds of criticality.
const (
	Supercritical Criticality = "supercritical"
	Subcritical   Criticality = "subcritical"
	// Degenerate means that the first Lyapunov coefficient cannot be told from 0, or that several pairs cross at once.
	Degenerate Criticality = "degenerate"
)

// A Bifurcation is a point at which a branch changes.
type Bifurcation struct {
	Type  Type
	Value float64
	State []float64
	// Criticality is given for a Hopf point and a pitchfork.
	Criticality Criticality
	// Omega is the angular frequency at a Hopf point, and Lyapunov its first Lyapunov coefficient, for an eigenvector of length 1.
	Omega, Lyapunov float64
}

// Liveliest returns the first element of the state that varies at least a fifth as much as any, for its region.
func (d *Diagram) Liveliest() int {
	var all Path
	add := func(values []float64, states [][]float64) {
		all.Times, all.States = append(all.Times, values...), append(all.States, slices.Concat(states...)...)
	}
	for _, b := range d.Branches {
		add(b.Values, b.States)
	}
	for _, b := range d.Cycles {
		add(b.Values, b.Min)
		add(b.Values, b.Max)
	}
	if all.Len() == 0 {
		return 0
	}
	low, spread := all.Range()
	for i := range spread {
		spread[i] = (spread[i] - low[i]) / (d.Region.Max[i] - d.Region.Min[i])
	}
	return slices.IndexFunc(spread, func(s float64) bool { return s >= slices.Max(spread)/5 })
}
