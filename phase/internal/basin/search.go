package basin

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/flow"
)

// A Search labels starts, and learns attractors on the way. Its results depend on the order of its calls, but not on
// the machine or the threads. Goroutines may call Label at once, while none calls anything else.
//
// It has one budget, for work on runs that stay undecided. Other work grows only with the starts and the attractors.
type Search struct {
	// Doubts say why runs were undecided.
	Doubts []string
	// Pace is the work for each start of the latest batch, apart from what the budget bounds.
	Pace float64

	flow              *flow.Flow
	count             int // of the starts
	at                func(i int, x []float64)
	known, transients *catalogue
	reach             vector.Metric // as a classifier's
	budget            float64       // what is left of it
	// firstLook is when a run in an ensemble is first looked at, and laneLimit the work that it is given.
	firstLook, laneLimit float64
	decided              int
}

// NewSearch returns a search that knows no attractor yet, for so many starts, which at writes.
func NewSearch(f *flow.Flow, count int, at func(i int, x []float64)) *Search {
	const usualStarts = 1 << 16 // of the default grid; more get a larger budget
	return &Search{
		flow: f, count: count, at: at, known: &catalogue{}, transients: &catalogue{},
		reach:     vector.Metric{Unit: vector.Scaled(flow.Far, f.Unit), Period: f.Period},
		budget:    max(flow.Budget*max(float64(count)/usualStarts, 1), 2*allowanceOf(f)),
		laneLimit: flow.ShortRun * flow.StepEvaluations * f.Cost.Lane,
	}
}

// Clone returns a search that goes on from the same knowledge, with starts that may differ.
func (s *Search) Clone(count int, at func(i int, x []float64)) *Search {
	clone := *s
	clone.count, clone.at, clone.known = count, at, catalogueOf(s.known.attractors...)
	clone.transients = catalogueOf(s.transients.attractors...)
	clone.Doubts, clone.reach.Unit = slices.Clone(s.Doubts), slices.Clone(s.reach.Unit)
	return &clone
}

// Attractors returns those that are known, in the order of their labels.
func (s *Search) Attractors() []Attractor { return s.known.attractors }

// Transients returns the chaotic sets that runs were seen to leave.
func (s *Search) Transients() []Attractor { return s.transients.attractors }

// Start writes one of the starts as a state of the flow, which is not beyond a threshold.
func (s *Search) Start(i int, x []float64) {
	s.at(i, x[:s.flow.Own])
	s.flow.Complete(x)
	copy(x, s.flow.Admitted(x))
}

func (s *Search) doubt(doubt Doubt) {
	if !slices.Contains(s.Doubts, string(doubt)) {
		s.Doubts = append(s.Doubts, string(doubt))
	}
}

// Near reports whether x is in the trap of a known attractor.
func (s *Search) Near(x []float64) bool { return s.known.holding(x) != Pending }

// Drifting lists the elements in which runs were seen to diverge at a steady pace.
func (s *Search) Drifting() (elements []int) {
	for j, reach := range s.reach.Unit {
		if reach < flow.Far*s.flow.Unit[j] {
			elements = append(elements, j)
		}
	}
	return elements
}

// usesLanes reports whether ensembles keep to the budget. Chatter on a jump stops the clock, and with it the looks, until the
// solver's own limit on steps, which is coarse.
func (s *Search) usesLanes() bool {
	const solverGrain = 1024 // steps
	return !s.flow.Jumps || s.flow.Cost.LaneSteps(flow.Budget) > solverGrain*s.flow.Cost.Lanes
}

// tolerance returns that of the ensemble. A rough one serves where runs fall quickly onto nodes, as errors have no time
// to add up, and stay far below the spacing of the starts.
func (s *Search) tolerance() flow.Tolerance {
	const mostSteps, mostStarts = 1000, 1 << 20
	turns := func(z complex128) bool { return math.Abs(imag(z)) > -real(z) }
	lingers := func(a Attractor) bool {
		return a.Kind != FixedPoint || a.Equilibrium.Stability != equilibrium.Stable || a.Equilibrium.Kind == equilibrium.NonSmooth || slices.ContainsFunc(a.Equilibrium.Eigenvalues, turns)
	}
	slow := s.flow.Cost.LaneSteps(s.laneLimit) > mostSteps
	if slow || len(s.known.attractors) == 0 || s.count > mostStarts || slices.ContainsFunc(s.known.attractors, lingers) {
		return flow.Coarse
	}
	return flow.Rough
}
