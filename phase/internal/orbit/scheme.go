package orbit

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/continuation"
)

// A solution is a closed orbit on a mesh, or a guess at one, in the model's own units.
type solution struct {
	durations []float64 // of the intervals
	states    []float64 // a scheme's points in each interval, of which the first is its node
	turns     []float64 // what each element gains in a period: whole turns for an angle, and otherwise 0
	inputs    []float64
}

func (s *solution) period() float64 { return floats.Sum(s.durations) }

// interval returns the states in an interval.
func (s *solution) interval(i int) []float64 {
	return vector.Row(s.states, i, len(s.states)/len(s.durations))
}

func (s *solution) node(i int) []float64 { return s.interval(i)[:len(s.turns)] }

// end returns element j of the node at which an interval ends.
func (s *solution) end(i, j int) float64 {
	if i+1 < len(s.durations) {
		return s.node(i + 1)[j]
	}
	return s.states[j] + s.turns[j]
}

// twice returns the solution that goes round twice, on twice the mesh.
func (s *solution) twice() *solution {
	twice := &solution{slices.Repeat(s.durations, 2), slices.Repeat(s.states, 2), slices.Clone(s.turns), s.inputs}
	for at := len(s.states); at < len(twice.states); at += len(s.turns) {
		floats.Add(twice.states[at:at+len(s.turns)], s.turns)
	}
	floats.Scale(2, twice.turns)
	return twice
}

// A scheme turns the condition that an orbit closes into equations, one for each of a solution's numbers. It serves one
// goroutine. Where it fails, it gives NaN or nil.
type scheme interface {
	// shares are the places of its points in an interval.
	shares() []float64
	// rates returns those at the points. They are valid until the next call.
	rates(s *solution) []float64
	// residual measures each element by its unit in each interval.
	residual(dst []float64, s *solution, units []float64)
	// linearize returns the solver for changes of the unknowns of a problem, in the model's units. The
	// borders are rows over those, and complete the system.
	linearize(p *problem, s *solution, borders [][]float64) continuation.Solver
	// analyze describes the solution at which linearize was just called.
	analyze(p *problem, s *solution) *cycle
	// determinantSign returns that of the system which was just linearized, or 0 if no matrix was formed.
	determinantSign() float64
	// forgoMultipliers lets a scheme save the work that only they need.
	forgoMultipliers()
	// evenMesh returns one for a small cycle.
	evenMesh(period float64) []float64
	// solutionNear returns a start for Newton's method from a guess, and a run that holds at least a period.
	solutionNear(guess Guess, run *vector.Path, turns []float64) *solution
	// finer returns a mesh with a far smaller error, or nil if the mesh does not limit that.
	finer(c *cycle) []float64
	// doubled returns the solution that goes round twice.
	doubled(s *solution) *solution
	// remesh returns a better mesh for a cycle, and the time in the cycle at which it starts.
	remesh(c *cycle) (start float64, durations []float64)
	// sample returns the states at rising times, from 0 to twice the period.
	sample(s *solution, times []float64) []float64
	// path returns one period, finely enough to draw.
	path(s *solution) *vector.Path
	// spent returns the share that it has used of the work that one study may take.
	spent() float64
	// verify checks a cycle apart from the equations that were solved.
	verify(c *cycle) bool
}

// A cycle is a solution with what is known of it.
type cycle struct {
	*solution
	problem     *problem // of which it is a solution
	multipliers []complex128
	// These belong to collocation: the estimated error in each interval, and its duration times the fastest rate of any
	// perturbation there, and of one that grows, and the swing of the first.
	errors, stiffness, expansions, swings []float64
	// byLinks says that the multipliers come from the links of a collocation mesh, which must then resolve the stiffness.
	byLinks bool
	// gains belongs to shooting: by how much each interval magnifies an error across the flow.
	gains []float64
	// low and high bound each element, and then each graph that is shown. They are nil until they are needed.
	low, high []float64
	resets    int // in one period, known with the bounds
}

// pointTimes returns those of a scheme's points on a mesh.
func pointTimes(of scheme, start float64, durations []float64) []float64 {
	shares := of.shares()
	times := make([]float64, 0, len(durations)*len(shares))
	for _, duration := range durations {
		for _, share := range shares {
			times = append(times, start+share*duration)
		}
		start += duration
	}
	return times
}

// transfer returns a solution on another mesh, or nil.
func transfer(by scheme, s *solution, start float64, durations []float64) *solution {
	states := by.sample(s, pointTimes(by, start, durations))
	if states == nil {
		return nil
	}
	return &solution{durations, states, s.turns, s.inputs}
}
