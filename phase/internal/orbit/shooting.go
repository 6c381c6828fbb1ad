package orbit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase/internal/cyclic"
)

// shooting is the scheme for every system: the run from each node must end at the next. Its derivatives come from the
// tangent system, which passes through resets and jumps by saltation matrices.
type shooting struct {
	runner
	sys      *System
	accuracy accuracy
	field    *field.Field
	plain    *ode.Integrator
	linked   map[int]*ode.Integrator // the tangent systems in use, by their number of columns for inputs
	cyclic   cyclic.System
}

func (s *System) shooting(ctx context.Context, accuracy accuracy) *shooting {
	return &shooting{
		runner: runner{ctx: ctx}, sys: s, accuracy: accuracy,
		field: s.field(), plain: s.integrator(accuracy.states), linked: map[int]*ode.Integrator{},
	}
}

func (s *shooting) spent() float64 { return s.sys.shareOfBudget(s.work) }

func (s *shooting) shares() []float64 { return []float64{0} }

func (s *shooting) rate(x, inputs []float64) []float64 {
	rate := make([]float64, len(x))
	s.field.SetInputs(inputs...)
	s.field.Rate(rate, x)
	return rate
}

func (s *shooting) rates(of *solution) (rates []float64) {
	for i := range of.durations {
		rates = append(rates, s.rate(of.node(i), of.inputs)...)
	}
	return rates
}

func (s *shooting) residual(dst []float64, of *solution, units []float64) {
	n := len(of.turns)
	for i, duration := range of.durations {
		if !s.run(s.plain, of.node(i), of.inputs, nil, duration) {
			dst[0] = math.NaN()
			return
		}
		out := s.plain.State(vector.Row(dst, i, n)[:0], 0)
		for j, unit := range vector.Row(units, i, n) {
			out[j] = (of.end(i, j) - out[j]) / unit
		}
	}
}

// variation runs an interval with tangent vectors, given row by row, and the sensitivities to some inputs. It returns
// the state and the matrix of them all at the end, or nil.
func (s *shooting) variation(of *solution, i int, vectors []float64, inputs []int) (end, columns []float64) {
	n := s.sys.size
	count := len(vectors) / n
	width := count + len(inputs)
	if s.linked[len(inputs)] == nil {
		s.linked[len(inputs)] = s.sys.tangents(s.accuracy.tangents, count, inputs...)
	}
	in := s.linked[len(inputs)]
	x := s.withTangents(of.node(i), vectors, len(inputs))
	if !s.run(in, x, of.inputs, nil, of.durations[i]) {
		return nil, nil
	}
	x = in.State(x[:0], 0)
	return x[:n], x[n : n+n*width]
}

// withTangents returns the state of a tangent system, with vectors given row by row, and 0 for so many sensitivities.
func (s *shooting) withTangents(state, vectors []float64, inputs int) []float64 {
	n := len(state)
	count, rows := len(vectors)/n, n
	if slices.ContainsFunc(s.sys.model.Events, func(e model.Event) bool { return len(e.Set) > 0 }) {
		rows++ // for the time of the last reset
	}
	x := make([]float64, n+rows*(count+inputs))
	copy(x, state)
	for j := range n {
		copy(x[n+j*(count+inputs):], vector.Row(vectors, j, count))
	}
	return x
}

// remesh takes as many nodes as keep the growth of an error between two of them small. Errors grow across the flow
// by the gains, and along it with the speed as the orbit leaves a slow passage.
func (s *shooting) remesh(c *cycle) (start float64, durations []float64) {
	const growthPerNode, fewestNodes, mostNodes = 0.7, 3, 64 // the first in powers of e
	path := s.path(c.solution)
	if path == nil {
		return 0, c.durations
	}
	windows, scale := []float64{path.Duration()}, c.problem.scale
	if s.sys.size <= mostDense {
		steps, needs := differences(path.Times), speedGains(path, scale)
		i, end := 0, c.durations[0]
		for k, step := range steps {
			if path.Times[k]+step/2 > end && i+1 < len(c.durations) {
				i, end = i+1, end+c.durations[i+1]
			}
			needs[k] += step * (math.Log(max(c.gains[i], 1))/c.durations[i] + fewestNodes*growthPerNode/c.period())
		}
		windows = equidistribute(steps, needs, min(int(floats.Sum(needs)/growthPerNode), mostNodes))
	}
	times := nodeTimes(path, scale, windows)
	return times[0], differences(append(times, times[0]+c.period()))
}

func (s *shooting) evenMesh(period float64) []float64 { return []float64{period} }

func (s *shooting) finer(*cycle) []float64 { return nil }

func (s *shooting) sample(of *solution, times []float64) (states []float64) {
	begin := 0.0
	for k := 0; len(times) > 0; k++ {
		i, laps := k%len(of.durations), float64(k/len(of.durations))
		var offsets []float64
		for ; len(times) > 0 && times[0] < begin+of.durations[i]; times = times[1:] {
			offsets = append(offsets, max(times[0]-begin, 0))
		}
		keep := func() { states = s.plain.State(states, 0) }
		if !s.run(s.plain, vector.Moved(of.node(i), laps, of.turns), of.inputs, keep, offsets...) {
			return nil
		}
		begin += of.durations[i]
	}
	return states
}

func (s *shooting) path(of *solution) *vector.Path {
	p := &vector.Path{}
	for i, duration := range of.durations {
		if !s.trace(p, s.plain, of.node(i), of.inputs, duration, int(math.Ceil(s.accuracy.samples*duration/of.period()))) {
			return nil
		}
	}
	return p
}

// verify makes the runs again in other steps. Each must end at the next node, by the measure of how far it went.
func (s *shooting) verify(c *cycle) bool {
	const samples, closed = 7, 1e-6
	gap, size := 0.0, 0.0
	m := vector.Metric{Unit: c.problem.scale}
	for i, duration := range c.durations {
		var p vector.Path
		if !s.trace(&p, s.plain, c.node(i), c.inputs, duration, samples) {
			return false
		}
		size = max(size, m.Norm(p.Extent()))
		for j, unit := range m.Unit {
			gap = max(gap, math.Abs(p.Last()[j]-c.end(i, j))/unit)
		}
	}
	const visible = 1e-3 // of the guess: less has collapsed onto an equilibrium
	return size > visible && gap < closed*size
}
