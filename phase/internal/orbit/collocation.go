package orbit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/phase/internal/continuation"
	"github.com/dynsim/dynsim/phase/internal/vector"
)

// collocation is the scheme for small smooth systems: in each interval the orbit is a polynomial that meets the
// differential equation at the Gauss points (de Boor and Swartz 1973). It is stable however stiff the system is, in both
// directions of time, so it gets through canards.
//
// An interval's equations are those at its Gauss points, and then that the polynomial ends at the next node.
type collocation struct {
	field         *pointwise
	noMultipliers bool

	rate, jacobians    []float64 // at every point; a Jacobian has the columns of the varied parameters too
	intervals, shifted blocks
	cyclic             cyclic
	reduced, work      []float64
	operations         float64
}

// Eliminating an interval takes about so many operations times the cube of the size, and a fixed number besides. The
// budget of a study is a thousand times the need of Hodgkin and Huxley's whole diagram.
const intervalOperations, intervalOverhead, mostEliminations = 80, 1000, 1e10

func (c *collocation) spent() float64 { return c.operations / mostEliminations }

func (c *collocation) shares() []float64 { return gaussPoints[:] }

func (c *collocation) rates(s *solution) []float64 {
	c.rate = zeros(c.rate, len(s.states))
	c.field.rates(c.rate, s.states, s.inputs)
	return c.rate
}

func (c *collocation) residual(dst []float64, s *solution, units []float64) {
	n, rates := len(s.turns), c.rates(s)
	for i, duration := range s.durations {
		states, rate, out := s.interval(i), row(rates, i, (degree+1)*n), row(dst, i, (degree+1)*n)
		for j, unit := range row(units, i, n) {
			reciprocal := 1 / unit
			for k := 1; k <= degree; k++ {
				out[(k-1)*n+j] = (slopes[k].rise(states, j, n) - duration*rate[k*n+j]) * reciprocal
			}
			out[degree*n+j] = (s.end(i, j) - states[j] - endValue.rise(states, j, n)) * reciprocal
		}
	}
}

// linearize eliminates the Gauss points of each interval by itself, which leaves a cyclic system in the nodes.
func (c *collocation) linearize(p *problem, s *solution, borders [][]float64) continuation.Solver {
	n, k, count := len(p.scale), len(borders), len(s.durations)
	inner := degree * n
	c.rate, c.jacobians = zeros(c.rate, len(s.states)), zeros(c.jacobians, len(s.states)*(n+len(p.varied)))
	c.field.linearize(c.rate, c.jacobians, s.states, s.inputs)
	c.operations += float64(count * (intervalOperations*n*n*n + intervalOverhead))
	c.intervals.reset(count, shape{rows: inner + n + k, columns: inner + n + k, eliminated: inner, candidates: inner})
	c.cyclic.reset(count, k, p.scale, p.units)
	for b, border := range borders {
		copy(c.cyclic.border(b)[count*n:], border[len(s.states):])
	}
	for i := range count {
		interval := c.intervals.at(i)
		c.fill(&interval, p, i, s.durations[i])
		for b, border := range borders {
			within := row(border, i, inner+n)
			copy(interval.row(inner+n+b), within[n:])
			copy(interval.row(inner + n + b)[inner:], within[:n])
		}
		if !interval.eliminate() {
			return nil
		}
		for j := range n {
			copy(c.cyclic.link(i, j), interval.row(inner + j)[inner:])
		}
		for b := range borders {
			left := interval.row(inner + n + b)[inner:]
			copy(c.cyclic.border(b)[i*n:], left[:n])
			floats.Add(c.cyclic.border(b)[count*n:], left[n:])
		}
	}
	if !c.cyclic.factor() {
		return nil
	}
	return c.solve
}

// fill writes the derivatives of an interval's equations: by its Gauss points, its node and the global unknowns.
func (c *collocation) fill(interval *block, p *problem, i int, duration float64) {
	n := len(p.scale)
	inner, width := degree*n, n+len(p.varied)
	for j, unit := range row(p.units, i, n) {
		reciprocal := 1 / unit
		factor := -duration * reciprocal
		for k := 1; k <= degree; k++ {
			element := (i*(degree+1)+k)*n + j
			line, derivatives := interval.row((k-1)*n+j), row(c.jacobians, element, width)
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
		addStencil(interval.row(inner+j), &endValue, -reciprocal, j, n)
	}
}

func addStencil(line []float64, w *stencil, factor float64, j, n int) {
	for l := 1; l <= degree; l++ {
		line[(l-1)*n+j] += factor * w[l]
	}
	line[degree*n+j] += factor * w[0]
}

func (c *collocation) solve(x []float64) bool {
	n, k, count := c.cyclic.size, c.cyclic.globals, c.cyclic.nodes
	inner := degree * n
	c.reduced, c.work = zeros(c.reduced, count*n+k), zeros(c.work, inner+n+k)
	globals, work := c.reduced[count*n:], c.work
	copy(work[inner+n:], x[len(x)-k:])
	for i := range count {
		interval, within := c.intervals.at(i), row(x, i, inner+n)
		copy(work, within)
		interval.forward(work)
		copy(within, work[:inner])
		copy(c.reduced[i*n:], work[inner:inner+n])
	}
	copy(globals, work[inner+n:])
	c.cyclic.solve(c.reduced)
	copy(work[inner+n:], globals)
	copy(x[len(x)-k:], globals)
	for i := range count {
		interval, within, node := c.intervals.at(i), row(x, i, inner+n), row(c.reduced, i, n)
		copy(work, within[:inner])
		copy(work[inner:], node)
		interval.backward(work)
		copy(within, node)
		copy(within[n:], work[:inner])
	}
	return finite.All(x)
}

func (c *collocation) analyze(p *problem, s *solution) *cycle {
	found := &cycle{solution: s, problem: p}
	found.stiffness = c.stiffness(found, degree/2)
	found.errors, found.swings = c.errors(found)
	found.expansions = c.expansions(found)
	if c.noMultipliers {
		return found
	}
	core, passive := c.partition(found)
	if len(core) == 2 {
		found.multipliers = []complex128{c.liouville(found, core...)}
	} else if multipliers, ok := c.cyclic.multipliers(c.rate, core); ok {
		found.multipliers, found.byLinks = multipliers, len(multipliers) > 0
	} else {
		return nil
	}
	for _, j := range passive {
		found.multipliers = append(found.multipliers, c.liouville(found, j))
	}
	sortByModulus(found.multipliers)
	return found
}

// partition parts the elements into a core, and passive ones that lie on no loop of feedback, such as the gate of an
// outgoing synapse. Each of those has a multiplier of its own. Along a canard, rounding would couple it to the others.
func (c *collocation) partition(of *cycle) (core, passive []int) {
	n := len(of.turns)
	width := n + len(of.problem.varied)
	acts := func(from, on int) bool {
		for at := on*width + from; at < len(c.jacobians) && from != on; at += n * width {
			if c.jacobians[at] != 0 {
				return true
			}
		}
		return false
	}
	isPassive := func(j int) bool {
		drives := slices.ContainsFunc(core, func(other int) bool { return acts(j, other) })
		driven := slices.ContainsFunc(core, func(other int) bool { return acts(other, j) })
		return of.turns[j] == 0 && !(drives && driven)
	}
	for core = indices(n); len(core) > 1; {
		at := slices.IndexFunc(core, isPassive)
		if at < 0 {
			break
		}
		passive = append(passive, core[at])
		core = slices.Delete(core, at, at+1)
	}
	return core, passive
}

func (c *collocation) determinantSign() float64 {
	return c.intervals.sign(0) * c.cyclic.determinantSign()
}

// liouville returns the product of the multipliers that belong to some elements, from the integral of the Jacobian's
// trace. In the plane that gives the only one, however stiff the system.
func (c *collocation) liouville(of *cycle, elements ...int) complex128 {
	n, integral := len(of.turns), 0.0
	width := n + len(of.problem.varied)
	for i, duration := range of.durations {
		for k, weight := range gaussWeights {
			jacobian := row(c.jacobians, i*(degree+1)+k, n*width)
			for _, j := range elements {
				integral += duration * weight * jacobian[j*width+j]
			}
		}
	}
	return complex(boundedExp(integral), 0)
}

func (c *collocation) sample(s *solution, times []float64) []float64 {
	n := len(s.turns)
	states := make([]float64, len(times)*n, len(times)*n+4) // with room for the other unknowns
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
