package branch

import (
	"fmt"
	"slices"

	"github.com/dynsim/dynsim/phase/internal/symmetry"
)

// The types of point.
const (
	Fold          = "fold"
	Hopf          = "hopf"
	Pitchfork     = "pitchfork"
	Transcritical = "transcritical"
	BranchPoint   = "branch"
	Border        = "border"
)

// The types of point with two conditions.
const (
	Cusp           = "cusp"
	BogdanovTakens = "bogdanov-takens"
	Bautin         = "bautin"
	ZeroHopf       = "zero-hopf"
	DoubleHopf     = "double-hopf"
)

// The kinds of criticality.
const (
	Supercritical = "supercritical"
	Subcritical   = "subcritical"
	Degenerate    = "degenerate"
)

// A Diagram holds the equilibria along one parameter. Of those that symmetry makes equivalent it holds one, with the
// number of Copies, except that it lists both of a pair of mirror images.
type Diagram struct {
	Branches []Branch
	// Points are sorted by value.
	Points []Point
	// Complete means that intervals have shown that no fold or branch point is missing.
	Complete bool
	// Orbits is that of the group of symmetries.
	Orbits   [][]int
	Warnings []string
}

func (d *Diagram) warn(format string, args ...any) {
	const most = 10
	if text := fmt.Sprintf(format, args...); !slices.Contains(d.Warnings, text) && len(d.Warnings) < most {
		d.Warnings = append(d.Warnings, text)
	}
}

// A Branch is a curve of equilibria of one stability.
type Branch struct {
	Stable bool
	// Unstable is the number of eigenvalues with a positive real part.
	Unstable int
	Copies   float64
	Values   []float64
	States   [][]float64
}

// A Point is a bifurcation.
type Point struct {
	Type, Criticality string
	Value             float64
	State             []float64
	Omega, Lyapunov   float64
	// Vector is the eigenvector of iω at a Hopf point.
	Vector []complex128
	Copies float64
	// Unstable is the number of unstable eigenvalues beside the critical ones.
	Unstable int

	position     []float64
	multiplicity int
	on           *equilibria // of the curve that it was found on
	// subspace is one in which the equilibrium stays isolated.
	subspace symmetry.Pattern
}

func (p *Point) joinsBranches() bool {
	return p.Type == Pitchfork || p.Type == Transcritical || p.Type == BranchPoint
}
