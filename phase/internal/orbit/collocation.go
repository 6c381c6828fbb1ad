package orbit

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/cyclic"
)

// batchSize is the number of points in one call of compiled code: those of the coarsest mesh.
const batchSize = fewestIntervals * (degree + 1)

// pointwise evaluates the rates and their derivatives at all the points of a mesh.
type pointwise struct {
	size    int
	batch   field.Batch // of both, since compiling the rates alone would take longer than it saves
	columns []int       // among the states and the inputs, those by which linearize differentiates
	width   int         // of the Jacobian by all of them

	times, in, out []float64
}

func (s *System) pointwise(inputs []int) *pointwise {
	p := &pointwise{size: s.size, width: s.size + len(s.model.Defaults()), times: make([]float64, batchSize), in: make([]float64, batchSize*s.size)}
	p.batch = compiled(s, "batch", func() (field.Batch, error) {
		rates := s.model.Rates()
		return field.CompileBatch(s.model, batchSize, append(rates, expr.JacobianOf(rates, s.model.Arguments()))...)
	})
	p.columns = vector.Indices(s.size)
	for _, input := range inputs {
		p.columns = append(p.columns, s.size+input)
	}
	return p
}

// linearize sets the rates at each of the states, and the Jacobians unless they are nil. Each has a row for each rate.
func (p *pointwise) linearize(rates, jacobians, states, inputs []float64) {
	n, batch := p.size, p.batch
	copy(batch.Inputs, inputs)
	for first, total := 0, len(states)/n; first < total; first += batchSize {
		count := min(batchSize, total-first)
		for j := range n {
			element := vector.Row(p.in, j, batchSize)[:count]
			for k := range element {
				element[k] = states[(first+k)*n+j]
			}
		}
		p.out = batch.Append(p.out[:0], p.times, p.in)
		for j := range n {
			scatter(rates[first*n+j:], n, vector.Row(p.out, j, batchSize)[:count])
			if jacobians == nil {
				continue
			}
			for l, column := range p.columns {
				scatter(jacobians[(first*n+j)*len(p.columns)+l:], n*len(p.columns), vector.Row(p.out, n+j*p.width+column, batchSize)[:count])
			}
		}
	}
}

func scatter(dst []float64, stride int, values []float64) {
	for k, v := range values {
		dst[k*stride] = v
	}
}

// collocation is the scheme for small smooth systems: in each interval the orbit is a polynomial that meets the
// differential equation at the Gauss points (de Boor and Swartz 1973). It is stable however stiff the system is, in both
// directions of time, so it gets through canards.
//
// An interval's equations are those at its Gauss points, and then that the polynomial ends at the next node.
type collocation struct {
	field *pointwise

	rate, jacobians []float64 // at every point; a Jacobian has the columns of the varied parameters too
	intervals       cyclic.Blocks
	cyclic          cyclic.System
	reduced, work   []float64
	operations      float64
}

// Eliminating an interval takes about so many operations times the cube of the size, and a fixed number besides. The
// budget of a study is a thousand times the need of Hodgkin and Huxley's whole diagram.
const intervalOperations, intervalOverhead, mostEliminations = 80, 1000, 1e10

func (c *collocation) spent() float64 { return c.operations / mostEliminations }

func (c *collocation) shares() []float64 { return gaussPoints[:] }

// slope returns the derivative of rate j by element l at a point of interval i, as of the latest linearisation.
func (c *collocation) slope(i, point, j, l int) float64 {
	return c.jacobians[((i*(degree+1)+point)*c.field.size+j)*len(c.field.columns)+l]
}

func (c *collocation) rates(s *solution) []float64 {
	c.rate = vector.Zeros(c.rate, len(s.states))
	c.field.linearize(c.rate, nil, s.states, s.inputs)
	return c.rate
}

func (c *collocation) residual(dst []float64, s *solution, units []float64) {
	n, rates := len(s.turns), c.rates(s)
	for i, duration := range s.durations {
		states, rate, out := s.interval(i), vector.Row(rates, i, (degree+1)*n), vector.Row(dst, i, (degree+1)*n)
		for j, unit := range vector.Row(units, i, n) {
			reciprocal := 1 / unit
			for k := 1; k <= degree; k++ {
				out[(k-1)*n+j] = (slopes[k].rise(states, j, n) - duration*rate[k*n+j]) * reciprocal
			}
			out[degree*n+j] = (s.end(i, j) - states[j] - endValue.rise(states, j, n)) * reciprocal
		}
	}
}

// linearize eliminates the Gauss points of each interval by itself, which leaves a cyclic system in the nodes.
func (c *collocation) linearize(p *problem, s *solution, borders [][]float64) newton.Linear {
	n, k, count := len(p.scale), len(borders), len(s.durations)
	inner := degree * n
	c.rate, c.jacobians = vector.Zeros(c.rate, len(s.states)), vector.Zeros(c.jacobians, len(s.states)*(n+len(p.varied)))
	c.field.linearize(c.rate, c.jacobians, s.states, s.inputs)
	c.operations += float64(count * (intervalOperations*n*n*n + intervalOverhead))
	c.intervals.Reset(count, cyclic.Shape{Rows: inner + n + k, Columns: inner + n + k, Eliminated: inner, Candidates: inner})
	c.cyclic.Reset(count, k, p.scale, p.units)
	for b, border := range borders {
		copy(c.cyclic.Border(b)[count*n:], border[len(s.states):])
	}
	for i := range count {
		interval := c.intervals.At(i)
		c.fill(&interval, p, i, s.durations[i])
		for b, border := range borders {
			within := vector.Row(border, i, inner+n)
			copy(interval.Row(inner+n+b), within[n:])
			copy(interval.Row(inner + n + b)[inner:], within[:n])
		}
		if !interval.Eliminate() {
			return nil
		}
		for j := range n {
			copy(c.cyclic.Link(i, j), interval.Row(inner + j)[inner:])
		}
		for b := range borders {
			left := interval.Row(inner + n + b)[inner:]
			copy(c.cyclic.Border(b)[i*n:], left[:n])
			floats.Add(c.cyclic.Border(b)[count*n:], left[n:])
		}
	}
	if !c.cyclic.Factor() {
		return nil
	}
	return c.solve
}

// fill writes the derivatives of an interval's equations: by its Gauss points, its node and the global unknowns.
func (c *collocation) fill(interval *cyclic.Block, p *problem, i int, duration float64) {
	n := len(p.scale)
	inner, width := degree*n, n+len(p.varied)
	for j, unit := range vector.Row(p.units, i, n) {
		reciprocal := 1 / unit
		factor := -duration * reciprocal
		for k := 1; k <= degree; k++ {
			element := (i*(degree+1)+k)*n + j
			line, derivatives := interval.Row((k-1)*n+j), vector.Row(c.jacobians, element, width)
			for l, v := range derivatives[:n] {
				line[(k-1)*n+l] = factor * v
			}
			for l, v := range derivatives[n:] {
				line[inner+n+2+l] = factor * v
			}
			line[inner+n] = factor * p.sliding[i] * c.rate[element]
			line[inner+n+1] = factor * p.slowness[i] * c.rate[element]
			addStencil(line, &slopes[k], reciprocal, j, n)
		}
		addStencil(interval.Row(inner+j), &endValue, -reciprocal, j, n)
	}
}

func addStencil(line []float64, w *stencil, factor float64, j, n int) {
	for l := 1; l <= degree; l++ {
		line[(l-1)*n+j] += factor * w[l]
	}
	line[degree*n+j] += factor * w[0]
}

func (c *collocation) solve(x []float64) bool {
	count, n, k := c.cyclic.Shape()
	inner := degree * n
	c.reduced, c.work = vector.Zeros(c.reduced, count*n+k), vector.Zeros(c.work, inner+n+k)
	globals, work := c.reduced[count*n:], c.work
	copy(work[inner+n:], x[len(x)-k:])
	for i := range count {
		interval, within := c.intervals.At(i), vector.Row(x, i, inner+n)
		copy(work, within)
		interval.Forward(work)
		copy(within, work[:inner])
		copy(c.reduced[i*n:], work[inner:inner+n])
	}
	copy(globals, work[inner+n:])
	c.cyclic.Solve(c.reduced)
	copy(work[inner+n:], globals)
	copy(x[len(x)-k:], globals)
	for i := range count {
		interval, within, node := c.intervals.At(i), vector.Row(x, i, inner+n), vector.Row(c.reduced, i, n)
		copy(work, within[:inner])
		copy(work[inner:], node)
		interval.Backward(work)
		copy(within, node)
		copy(within[n:], work[:inner])
	}
	return finite.All(x)
}

func (c *collocation) determinantSign() float64 {
	return c.intervals.Sign(0) * c.cyclic.DeterminantSign()
}

func (c *collocation) sample(s *solution, times []float64) []float64 {
	n := len(s.turns)
	states := make([]float64, len(times)*n)
	i, begin, laps := 0, 0.0, 0.0
	for at, t := range times {
		for t > begin+s.durations[i] {
			begin += s.durations[i]
			if i++; i == len(s.durations) {
				i, laps = 0, laps+1
			}
		}
		weights, within := valueAt((t-begin)/s.durations[i]), s.interval(i)
		for j, turn := range s.turns {
			states[at*n+j] = within[j] + weights.rise(within, j, n) + laps*turn
		}
	}
	return states
}

func (c *collocation) path(s *solution) *vector.Path {
	const fewest, eachInterval = 96, 4
	pieces := max(eachInterval, int(math.Ceil(fewest/float64(len(s.durations)))))
	times := make([]float64, 1, pieces*len(s.durations)+1)
	for _, duration := range s.durations {
		begin := times[len(times)-1]
		for k := 1; k <= pieces; k++ {
			times = append(times, begin+duration*float64(k)/float64(pieces))
		}
	}
	return &vector.Path{Times: times, States: c.sample(s, times)}
}
