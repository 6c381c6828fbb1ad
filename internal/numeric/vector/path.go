package vector

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Path is a run, step by step. Where an event resets the state, a time appears twice.
type Path struct {
	Times []float64
	// States holds the flat states one after another.
	States []float64
}

// Len returns the number of states.
func (p *Path) Len() int { return len(p.Times) }

// At returns a state, which shares the path's memory.
func (p *Path) At(i int) []float64 {
	n := len(p.States) / len(p.Times)
	return p.States[i*n : (i+1)*n : (i+1)*n]
}

// Last returns the last state, which shares the path's memory.
func (p *Path) Last() []float64 { return p.At(p.Len() - 1) }

// Duration returns the time from the first state to the last.
func (p *Path) Duration() float64 { return p.Times[p.Len()-1] - p.Times[0] }

// Add appends a copy of a state.
func (p *Path) Add(t float64, x []float64) {
	p.Times, p.States = append(p.Times, t), append(p.States, x...)
}

// Part returns the states from one index up to another. They share the path's memory.
func (p *Path) Part(from, to int) *Path {
	n := len(p.At(0))
	return &Path{p.Times[from:to], p.States[from*n : to*n]}
}

// Tail returns the last so many states, or all if there are fewer. They share the path's memory.
func (p *Path) Tail(count int) *Path { return p.Part(max(p.Len()-count, 0), p.Len()) }

// Jumps reports whether the state at an index comes from the one before by a reset.
func (p *Path) Jumps(i int) bool { return i > 0 && p.Times[i] == p.Times[i-1] }

// Speed returns that of the step which ends at an index. It is not finite at a reset.
func (p *Path) Speed(i int, m Metric) float64 {
	return m.Distance(p.At(i), p.At(i-1)) / (p.Times[i] - p.Times[i-1])
}

// Interpolate returns the state at a time, by Lagrange's polynomial through the nearest steps. It stays on one side of a
// reset, and leaves out the ends of much shorter steps, whose errors the polynomial would magnify.
func (p *Path) Interpolate(t float64) []float64 {
	const side, shortest = 4, 0.2
	next, _ := slices.BinarySearch(p.Times, t)
	next = min(max(next, 1), p.Len()-1)
	if p.Jumps(next) {
		return slices.Clone(p.At(next))
	}
	nodes, gap := []int{next - 1, next}, shortest*(p.Times[next]-p.Times[next-1])
	for i, last := next-2, next-1; i >= max(next-side, 0) && !p.Jumps(i+1); i-- {
		if p.Times[last]-p.Times[i] > gap {
			nodes, last = append(nodes, i), i
		}
	}
	for i, last := next+1, next; i < min(next+side, p.Len()) && !p.Jumps(i); i++ {
		if p.Times[i]-p.Times[last] > gap {
			nodes, last = append(nodes, i), i
		}
	}
	x := make([]float64, len(p.Last()))
	for _, i := range nodes {
		weight := 1.0
		for _, j := range nodes {
			if j != i {
				weight *= (t - p.Times[j]) / (p.Times[i] - p.Times[j])
			}
		}
		floats.AddScaled(x, weight, p.At(i))
	}
	return x
}

// Root returns the time and the state at which a function that changes its sign over the step to an index is 0, by the
// chord method.
func (p *Path) Root(i int, f func(t float64, x []float64) float64) (t float64, x []float64) {
	const iterations = 8
	t, x = p.Times[i], p.At(i)
	slope := (f(t, x) - f(p.Times[i-1], p.At(i-1))) / (t - p.Times[i-1])
	for range iterations {
		t = min(max(t-f(t, x)/slope, math.Nextafter(p.Times[i-1], t)), p.Times[i])
		x = p.Interpolate(t)
	}
	return t, x
}

// Rises returns the points at which a function goes upward through 0, other than by a reset.
func (p *Path) Rises(f func(t float64, x []float64) float64) *Path {
	points, below := &Path{}, false
	for i, t := range p.Times {
		value := f(t, p.At(i))
		if below && value >= 0 && !p.Jumps(i) {
			points.Add(p.Root(i, f))
		}
		below = value < 0
	}
	return points
}

// Range returns the least and the greatest value of each element.
func (p *Path) Range() (low, high []float64) {
	low, high = slices.Clone(p.At(0)), slices.Clone(p.At(0))
	for i := range p.Len() {
		Widen(low, high, p.At(i))
	}
	return low, high
}

// Extent returns how far each element ranges.
func (p *Path) Extent() []float64 {
	low, high := p.Range()
	return floats.SubTo(high, high, low)
}

// Length returns the distance that is covered, apart from resets.
func (p *Path) Length(m Metric) (length float64) {
	for i := 1; i < p.Len(); i++ {
		if !p.Jumps(i) {
			length += m.Distance(p.At(i), p.At(i-1))
		}
	}
	return length
}

// Slowest returns the state at the end of the slowest step.
func (p *Path) Slowest(m Metric) []float64 {
	slowest, least := 0, math.Inf(1)
	for i := 1; i < p.Len(); i++ {
		if speed := p.Speed(i, m); speed < least {
			slowest, least = i, speed
		}
	}
	return p.At(slowest)
}

// Lines returns the path in a plane, in a piece for each stretch between resets.
func (p *Path) Lines(place func(x []float64) [2]float64) [][][2]float64 {
	lines := [][][2]float64{nil}
	for i := range p.Len() {
		if p.Jumps(i) {
			lines = append(lines, nil)
		}
		lines[len(lines)-1] = append(lines[len(lines)-1], place(p.At(i)))
	}
	return lines
}
