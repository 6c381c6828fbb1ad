// Package basin maps starts to the attractors that they reach.
//
// A [Search] advances many runs at once, and stops each when it enters the trap of a known attractor. A run that enters
// none is followed alone by a classifier, until that can tell what it settles on, which then joins the catalogue.
//
// Each file uses only those before it:
//   - what is known: trap, attractor, index, rests, continuum, catalogue
//   - one run: classifier, saddles, fixedpoint, cycle, escape, aperiodic, fate
//   - many runs: search, lanes, decide
package basin

import (
	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/orbit"
)

// A Label is the index of an attractor, or one of the constants.
type Label int32

// The labels that are not attractors.
const (
	Diverged Label = -1 - iota
	Undecided
	Pending
)

// Kind is the nature of an attractor.
type Kind int

// The kinds of attractor.
const (
	FixedPoint Kind = iota
	Continuum
	LimitCycle
	Torus
	Chaotic
)

// An Attractor is where runs end up.
type Attractor struct {
	Kind Kind
	// Orbit is one period of a cycle, a stretch of a run on a torus or in chaos, or a state at rest.
	Orbit       *vector.Path
	Equilibrium *equilibrium.Point
	Period      float64
	// Cycle is the refined one, which a system with delays lacks.
	Cycle    *orbit.Cycle
	Exponent float64
	// Members are some rests of a continuum.
	Members [][]float64
	// Held is for how long runs from a chaotic set stayed on it, together, and Escapes how many left.
	Held    float64
	Escapes int

	trap *trap
	// widest is the radius to which the trap may still be widened, if runs from there reach it.
	widest float64
	hits   int // among the starts that were decided
}

// A Doubt says why a run is undecided.
type Doubt string

const (
	unsettled       Doubt = "a run had not settled at the end of its time"
	overBudget      Doubt = "the time for slow runs was used up"
	beyondThreshold Doubt = "a run that began beyond a threshold came to rest there"
	neutralOrbit    Doubt = "a run is a closed orbit that attracts nothing"
	unstableRest    Doubt = "a run came to rest on an equilibrium that is not stable"
	restOnSaddle    Doubt = "a run came to rest on a saddle, which is not stable; rounding does that near a heteroclinic cycle"
	nearSaddles     Doubt = "a run passes saddles more closely than numbers can tell, as it does towards a homoclinic or heteroclinic cycle"
	longTransient   Doubt = "a run was still in a chaotic transient at the end of its time"
)
