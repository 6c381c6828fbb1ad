package orbit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/vector"
)

const (
	// meshTolerance is the error of the polynomials between the nodes, as a share of the cycle's extent. The nodes, the
	// period and the parameter are far more accurate: to about 1e-6, and at a bifurcation, on a finer mesh, to 1e-8.
	meshTolerance = 1e-5
	// resolvedStiffness is the largest rate times duration at which an interval gives the growth of a perturbation well
	// enough for the multipliers. Beyond it, only whether it grows or decays is right.
	resolvedStiffness = 6
	// resolvedSwing is how much that product may change within an interval in which it comes near 0. A canard's parameter
	// is decided there, however smooth the cycle is.
	resolvedSwing = 1
	// These bound the work: the intervals spent on growth, on stiffness, and all.
	mostForExpansion, mostForStiffness, mostIntervals = 100, 400, 2000
)

// errors estimates that of the polynomial in each interval, from its defect in the differential equation at the two
// ends, where nothing has been solved for. The swings say by how much the stiffness changes in an interval in which
// it comes near 0.
func (c *collocation) errors(of *cycle) (errors, swings []float64) {
	// The defect has the shape of Legendre's polynomial, and the error is its integral, whose greatest value is this
	// share of the defect at the ends. A stiff system damps it further.
	const integral = 0.055
	n, count := len(of.problem.scale), len(of.durations)
	errors, swings = make([]float64, count), make([]float64, count)
	early, late := c.stiffness(of, 0), c.stiffness(of, degree)
	for i, duration := range of.durations {
		states, first, last := of.interval(i), vector.Row(c.rate, i*(degree+1), n), vector.Row(c.rate, (i+1)%count*(degree+1), n)
		defect := 0.0
		for j, unit := range vector.Row(of.problem.units, i, n) {
			if unit < of.problem.scale[j] { // it may have shrunk further since the base
				unit = min(unit, of.ownUnit(i, j))
			}
			before, after := slopes[0].rise(states, j, n)-duration*first[j], endSlope.rise(states, j, n)-duration*last[j]
			defect = max(defect, math.Abs(before)/unit, math.Abs(after)/unit)
		}
		least, greatest := min(early[i], of.stiffness[i], late[i]), max(early[i], of.stiffness[i], late[i])
		errors[i] = integral * defect / (1 + integral*least)
		swings[i] = max(greatest-2*least, 0)
	}
	return errors, swings
}

// stiffness returns the duration of each interval times a bound on the real eigenvalues at one of its points: the root
// of the sum of |J[i][j] J[j][i]|, which does not depend on the units of the states.
func (c *collocation) stiffness(of *cycle, point int) []float64 {
	n, products := len(of.turns), make([]float64, len(of.durations))
	for i, duration := range of.durations {
		sum := 0.0
		for j := range n {
			for l := range n {
				sum += math.Abs(c.slope(i, point, j, l) * c.slope(i, point, l, j))
			}
		}
		products[i] = duration * math.Sqrt(sum)
	}
	return products
}

// tooStiff reports whether a mesh is too coarse for the fastest perturbations.
func (c *cycle) tooStiff() bool {
	const allowance = 2 // for a cycle that has changed since its mesh was made
	return c.byLinks && floats.Max(c.stiffness) > allowance*resolvedStiffness
}

// verify allows for a cycle that has changed since its mesh was made.
func (c *collocation) verify(of *cycle) bool {
	const allowance = 30
	return floats.Max(of.errors) < allowance*meshTolerance
}

// remesh spreads the error evenly over as few intervals as meet the tolerance (de Boor's equidistribution).
func (c *collocation) remesh(of *cycle) (start float64, durations []float64) {
	const widest = 2 // no interval replaces more than so many, since an estimate may be small by chance
	needs := make([]float64, len(of.durations))
	perInterval := max(resolvedStiffness, floats.Sum(of.stiffness)/mostForStiffness)
	// An interval that is too long for a repelling slow manifold fails to repel, and so leaves a canard's parameter loose.
	expansion := 0.0
	for _, trace := range of.traces {
		expansion += max(trace, 0)
	}
	perExpanding := max(resolvedStiffness, expansion/mostForExpansion)
	for i, estimate := range of.errors {
		needs[i] = max(math.Pow(estimate/meshTolerance, 1.0/(degree+1)), 1.0/widest)
		needs[i] = max(needs[i], of.traces[i]/perExpanding, math.Sqrt(of.swings[i]/resolvedSwing))
		if of.byLinks {
			needs[i] = max(needs[i], of.stiffness[i]/perInterval)
		}
	}
	total := floats.Sum(needs)
	// Beside a branch point, the error of a mesh that lacks the cycle's symmetry could join the wrong families.
	const nearSingular = 0.01
	if len(of.multipliers) > 1 && of.fromOne() < nearSingular {
		total *= 2
	}
	count := min(max(int(math.Ceil(total)), fewestIntervals), mostIntervals)
	return 0, equidistribute(of.durations, needs, count)
}

func (c *collocation) evenMesh(period float64) []float64 {
	return slices.Repeat([]float64{period / fewestIntervals}, fewestIntervals)
}

// solutionNear takes the steps of the run for its mesh.
func (c *collocation) solutionNear(guess Guess, run *vector.Path, turns []float64) *solution {
	start := run.Times[run.Len()-1] - guess.Period
	first, _ := slices.BinarySearch(run.Times, start)
	steps := differences(append([]float64{start}, run.Times[min(first+1, run.Len()-1):]...))
	count := min(max(len(steps), fewestIntervals), mostIntervals/4)
	s := &solution{durations: equidistribute(steps, slices.Repeat([]float64{1}, len(steps)), count), turns: turns, inputs: guess.Inputs}
	for _, t := range pointTimes(c, start, s.durations) {
		s.states = append(s.states, run.Interpolate(t)...)
	}
	return s
}

func (c *collocation) finer(of *cycle) (durations []float64) {
	for _, duration := range of.durations {
		durations = append(durations, duration/2, duration/2)
	}
	return durations
}
