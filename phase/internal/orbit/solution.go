package orbit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/vector"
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

// ownSizes is how many times its own size an element's unit may be.
const ownSizes = 100

// ownUnit returns a unit in which the tolerances are relative ones for element j in an interval, and not very tight.
func (s *solution) ownUnit(i, j int) float64 {
	return ownSizes * max(math.Abs(s.node(i)[j]), math.Abs(s.end(i, j)))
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

// A Guess is a state near a cycle, and a period that is right to a fifth.
type Guess struct {
	State  []float64
	Period float64
	// Inputs are the flat values of the system's, and Scale the size of each element.
	Inputs, Scale []float64
	// Reach, unless it is 0, is how far from the guess the cycle may lie, in units of the scale.
	Reach float64
}

func scaledNorm(x, scale []float64) float64 {
	sum := 0.0
	for j, unit := range scale {
		sum += (x[j] / unit) * (x[j] / unit)
	}
	return math.Sqrt(sum)
}

func differences(times []float64) []float64 {
	return vector.Difference(times[1:], times[:len(times)-1])
}

// equidistribute returns the durations of so many intervals, each with an equal part of the needs of the old ones.
func equidistribute(old, needs []float64, count int) []float64 {
	durations, quota := make([]float64, count), floats.Sum(needs)/float64(count)
	i, room := 0, quota
	for k, need := range needs {
		if need == 0 { // a reset
			continue
		}
		pace := old[k] / need
		for need > room && i < count-1 {
			durations[i] += room * pace
			i, need, room = i+1, need-room, quota
		}
		durations[i] += need * pace
		room -= need
	}
	return durations
}
