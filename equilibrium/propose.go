package equilibrium

import (
	"context"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

// A proposer draws starts. Those from a box of hundreds of dimensions all look alike. So most are drawn where the system
// goes: in its leading modes, along runs from there, and between the equilibria that are already known.
type proposer struct {
	*catalogue
	box    interval.Box
	random *rand.Rand
	runner *runner // nil if there are no runs

	modes [][]float64
	runs  []*mat.Dense
	ended int // the runs whose ends have been tried
	known []visited
	slow  []SlowPoint
}

type visited struct {
	x      []float64
	visits int
}

// draw returns a random state in a share of the box, around its middle.
func (m *proposer) draw(share float64) []float64 {
	x := m.box.Mid()
	for i, side := range m.box {
		x[i] += share * (m.random.Float64() - 0.5) * side.Width()
	}
	return x
}

// shares are the parts of the box that starts are drawn from. Near its middle, activations are not saturated.
var shares = []float64{1, 0.1, 1, 0.3}

// findModes takes the leading left singular vectors of the Jacobian less its mean leak, in the middle of the box. For
// a network they are those of the weights: the few directions in which training has made it drive itself.
func (m *proposer) findModes(ctx context.Context, leak float64) {
	const count, basis = 10, 30
	f, middle := m.field, m.box.Mid()
	between := make([]float64, f.size)
	pairs, _ := krylov.Largest(ctx, func(dst, v []float64) { // rough vectors serve
		f.rates.Adjoint(between, middle, v)
		floats.AddScaled(between, leak, v)
		f.rates.Derivative(dst, middle, between)
		floats.AddScaled(dst, leak, between)
	}, f.size, count, basis)
	for _, pair := range pairs {
		mode, _ := krylov.Parts(pair.Vector)
		if weight := real(pair.Value) / real(pairs[0].Value); weight > 0 {
			m.modes = append(m.modes, floats.ScaleTo(mode, weight, mode))
		}
	}
}

// drawInModes returns a random state in their span, about as far from the middle as one that draw gives.
func (m *proposer) drawInModes(share float64) []float64 {
	x, direction := m.box.Mid(), make([]float64, m.field.size)
	for _, mode := range m.modes {
		floats.AddScaled(direction, m.random.NormFloat64(), mode)
	}
	if length := floats.Norm(direction, 2); length > 0 {
		floats.AddScaled(x, floats.Distance(m.draw(share), x, 2)/length, direction)
	}
	return x
}

// addRuns makes runs from the initial state and from random ones, and returns their cost.
func (m *proposer) addRuns(ctx context.Context) float64 {
	starts := make([][]float64, runsAtOnce)
	for i := range starts {
		if share := shares[m.random.IntN(len(shares))]; i%4 == 1 || m.modes == nil {
			starts[i] = m.draw(share)
		} else {
			starts[i] = m.drawInModes(share)
		}
	}
	if m.runs == nil {
		starts[0] = m.field.sys.Initial()
	}
	runs, evaluations := m.runner.run(ctx, starts)
	m.runs = append(m.runs, runs...)
	return float64(evaluations) * m.field.evaluationCost()
}

// propose returns a start of the i-th kind.
func (m *proposer) propose(i int) []float64 {
	// Slow points stand in for the equilibria that they once were, unless they are the more numerous.
	parents := len(m.known) + min(len(m.slow), len(m.known)+1)
	pick := func() []float64 {
		if k := m.random.IntN(parents); k < len(m.known) {
			return m.known[k].x
		}
		return m.slow[m.random.IntN(len(m.slow))].State
	}
	x := make([]float64, m.field.size)
	switch kind := i % 8; {
	case kind%2 == 1 && m.ended < len(m.runs): // a run that settles ends beside a stable equilibrium
		rows, _ := m.runs[m.ended].Dims()
		mat.Row(x, rows-1, m.runs[m.ended])
		m.ended++
	case kind < 3 && parents > 1: // a saddle lies between the attractors whose basins it parts
		floats.AddTo(x, pick(), pick())
		floats.Scale(0.5, x)
	case kind < 5 && parents > 2: // the fourth corner of a parallelogram, as parts that act alone give
		floats.AddTo(x, pick(), pick())
		floats.Sub(x, pick())
	case kind == 5 && m.modes != nil:
		return m.drawInModes(shares[m.random.IntN(len(shares))])
	case m.runs != nil && (kind < 7 || m.field.size > maxProven):
		run := m.runs[m.random.IntN(len(m.runs))]
		rows, _ := run.Dims()
		mat.Row(x, rows/4+m.random.IntN(rows-rows/4), run)
	default:
		return m.draw(shares[m.random.IntN(len(shares))])
	}
	// A start on a symmetry of the equations would never leave it.
	for j, width := range m.field.Scale {
		x[j] += fine * width * m.random.NormFloat64()
	}
	return x
}
