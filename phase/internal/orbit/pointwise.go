package orbit

import (
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/numeric/vector"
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

// rates sets dst to those at each of the states.
func (p *pointwise) rates(dst, states, inputs []float64) { p.linearize(dst, nil, states, inputs) }

// linearize also sets the Jacobians, unless they are nil. Each has a row for each rate.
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
