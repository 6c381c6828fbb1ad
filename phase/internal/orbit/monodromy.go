package orbit

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// link fills the cyclic system's links from the tangents of a basis.
func (s *shooting) link(p *problem, of *solution) bool {
	n, basis, inputs := len(p.scale), vector.Diagonal(p.scale), inputsOf(p.varied)
	s.cyclic.Reset(len(of.durations), 2+len(inputs), p.scale, p.units)
	for i, duration := range of.durations {
		end, columns := s.variation(of, i, basis, inputs)
		if end == nil {
			return false
		}
		for j, rate := range s.rate(end, of.inputs) {
			link, derivatives := s.cyclic.Link(i, j), vector.Row(columns, j, n+len(inputs))
			floats.DivTo(link[:n], derivatives[:n], p.scale)
			link[n+1] = rate * duration * p.slowness[i] // its nodes do not slide
			copy(link[n+2:], derivatives[n:])
			floats.Scale(-1/p.units[i*n+j], link)
		}
	}
	return true
}

func (s *shooting) linearize(p *problem, of *solution, borders [][]float64) newton.Linear {
	if s.sys.size > mostDense {
		return s.matrixFree(p, of, borders)
	}
	if !s.link(p, of) {
		return nil
	}
	for b, border := range borders {
		copy(s.cyclic.Border(b), border)
	}
	if !s.cyclic.Factor() {
		return nil
	}
	return func(x []float64) bool {
		s.cyclic.Solve(x)
		return finite.All(x)
	}
}

func (s *shooting) determinantSign() float64 {
	if s.sys.size > mostDense {
		return 0
	}
	return s.cyclic.DeterminantSign()
}

func (s *shooting) analyze(p *problem, of *solution) *cycle {
	found, ok := &cycle{solution: of, problem: p}, false
	if s.sys.size > mostDense {
		found.multipliers, ok = s.leadingMultipliers(of, p.scale)
	} else {
		found.multipliers, ok = s.cyclic.Multipliers(s.rates(of), vector.Indices(s.sys.size))
		found.gains = slices.Clone(s.cyclic.Gains)
	}
	if !ok {
		return nil
	}
	return found
}

// A large system is shot from one node, and its monodromy matrix is known only by products, each of which is a run with
// one tangent vector. Most multipliers are near 0, so Krylov methods need few (Sánchez, Net, García-Archilla and Simó 2004).
const mostProducts = 150

// monodromy sets dst to the product with a vector. Both are in units of the scale.
func (s *shooting) monodromy(dst, v []float64, of *solution, scale []float64) {
	_, image := s.variation(of, 0, floats.MulTo(dst, v, scale), nil)
	if image == nil {
		clear(dst)
		dst[0] = math.NaN()
		return
	}
	floats.DivTo(dst, image, scale)
}

// matrixFree is linearize by a Krylov method, which works on the weighted unknowns as they are of one size.
func (s *shooting) matrixFree(p *problem, at *solution, borders [][]float64) newton.Linear {
	const accuracy = 1e-4
	n, inputs := len(p.scale), inputsOf(p.varied)
	of := &solution{slices.Clone(at.durations), slices.Clone(at.states), at.turns, slices.Clone(at.inputs)}
	end, columns := s.variation(of, 0, make([]float64, n), inputs)
	if end == nil {
		return nil
	}
	rate, change, scaled := s.rate(end, of.inputs), make([]float64, len(p.weights)), make([]float64, n)
	apply := func(dst, v []float64) {
		floats.DivTo(change, v, p.weights)
		s.monodromy(dst[:n], floats.DivTo(scaled, change[:n], p.scale), of, p.scale)
		for j, unit := range p.scale {
			drift := rate[j]*of.durations[0]*change[n+1] + vector.Dot(vector.Row(columns, j, 1+len(inputs))[1:], change[n+2:])
			dst[j] = scaled[j] - dst[j] - drift/unit
		}
		for b, border := range borders {
			dst[n+b] = floats.Dot(border, change)
		}
	}
	solve := krylov.Recycling(apply, accuracy, mostProducts)
	return func(x []float64) bool {
		converged := solve(x)
		floats.Div(x, p.weights)
		return converged && finite.All(x)
	}
}

// leadingMultipliers are the largest eigenvalues of the monodromy matrix across the flow, by Arnoldi's method: all
// that are unstable, and at least the next.
func (s *shooting) leadingMultipliers(of *solution, scale []float64) (values []complex128, ok bool) {
	along := s.rate(of.node(0), of.inputs)
	floats.Div(along, scale)
	floats.Scale(1/floats.Norm(along, 2), along)
	across := func(dst, v []float64) {
		s.monodromy(dst, v, of, scale)
		floats.AddScaled(dst, -floats.Dot(dst, along), along)
	}
	const most = 32
	rough := func(p krylov.Pair) bool {
		modulus := cmplx.Abs(p.Value)
		return !(p.Residual < max(s.accuracy.multipliers*min(modulus, math.Abs(modulus-1)), s.accuracy.tangents/modulus))
	}
	for pairs := range krylov.TowardsLargest(s.ctx, across, len(scale), most, mostProducts) {
		for _, pair := range pairs {
			if rough(pair) {
				break
			}
			values = append(values, pair.Value)
			if len(values) >= s.accuracy.leading && imag(pair.Value) <= 0 && (cmplx.Abs(pair.Value) < 1-critical || len(values) >= most) {
				return values, true
			}
		}
		values = nil
	}
	return nil, false
}
