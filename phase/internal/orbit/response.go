package orbit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// mostWithResets is the most states for which a response is found through resets and jumps, which takes a whole matrix of tangents.
const mostWithResets = 128

// Response returns the states of a cycle at so many equal times from an origin, and there its infinitesimal phase
// response: the periodic solution of the adjoint equation whose product with the rates is 1 (Malkin). Each has a row for
// each time. At a reset, they are those just after it.
func (s *System) Response(ctx context.Context, c *Cycle, origin float64, count int) (states, response *mat.Dense, err error) {
	defer expr.Catch(&err)
	const justAfter = 1e-9 // as a share of the period: more than the error in the time of a reset
	times := make([]float64, count)
	for k := range times {
		times[k] = math.Mod(origin+c.Period*(float64(k)/float64(count)+justAfter), c.Period)
	}
	shooter, linearized := s.shooting(ctx, precise), (*shooting).byTangents
	switch {
	case s.size > mostDense && s.continuous:
		linearized = (*shooting).byAdjoint
	case s.size > mostWithResets:
		return nil, nil, expr.Errorf(expr.Pos{}, "with resets or jumps, a phase response is found for up to %d states, and the model has %d", mostWithResets, s.size)
	}
	path, back := linearized(shooter, c, append(slices.Sorted(slices.Values(times)), c.Period))
	if path == nil {
		return nil, nil, cmp.Or(ctx.Err(), errNoResponse)
	}
	adjoints := shooter.periodicAdjoint(c, path, back)
	states, response = mat.NewDense(count, s.size, nil), mat.NewDense(count, s.size, nil)
	for k, t := range times {
		i, _ := slices.BinarySearch(path.Times, t)
		states.SetRow(k, path.At(i))
		response.SetRow(k, adjoints[i])
		// The adjoint equation keeps this product, and nothing has been scaled to make it so.
		const kept = 1e-4
		if !(math.Abs(floats.Dot(adjoints[i], shooter.rate(path.At(i), c.Inputs))-1) < kept) {
			return nil, nil, cmp.Or(ctx.Err(), errNoResponse)
		}
	}
	return states, response, nil
}

var errNoResponse = errors.New("the phase response fails its check, as the cycle is too sensitive, or grazes or slides along a threshold")

// A pullBack returns the product of the transposed derivative of a path's step with z. The step ends at an index.
type pullBack func(i int, z []float64) []float64

// byTangents runs a cycle through rising times with a basis of tangents, which it renews at each. In one run, a reset
// that falls on one of those times is neither lost nor counted twice.
func (s *shooting) byTangents(c *Cycle, times []float64) (*vector.Path, pullBack) {
	n, scale, in := s.sys.size, c.found.problem.scale, s.sys.tangents(s.accuracy.tangents, s.sys.size)
	basis, path := vector.Diagonal(scale), &vector.Path{}
	var links []*mat.Dense
	renew := func() {
		x := in.State(nil, 0)
		path.Add(times[len(links)], x[:n])
		links = append(links, mat.NewDense(n, n, slices.Clone(x[n:n+n*n])))
		copy(x[n:], basis)
		in.SetState(0, x)
	}
	path.Add(0, c.found.node(0))
	if !s.run(in, s.withTangents(c.found.node(0), basis, 0), c.Inputs, renew, times...) {
		return nil, nil
	}
	return path, func(i int, z []float64) []float64 {
		var before mat.VecDense
		before.MulVec(links[i-1].T(), mat.NewVecDense(n, z))
		return floats.DivTo(make([]float64, n), before.RawVector().Data, scale)
	}
}

// byAdjoint integrates the adjoint equation itself, and so forms no matrix. The state runs backward beside it, but for
// no more than one of the solver's steps at a time, in which it cannot stray.
func (s *shooting) byAdjoint(c *Cycle, times []float64) (*vector.Path, pullBack) {
	times = slices.Compact(slices.Sorted(slices.Values(append(times, c.Path.Times[:c.Path.Len()-1]...))))
	path := &vector.Path{Times: times}
	if !s.run(s.plain, c.found.node(0), c.Inputs, func() { path.States = s.plain.State(path.States, 0) }, times...) {
		return nil, nil
	}
	in := must(ode.NewIntegrator(backwardWithAdjoint(s.sys.model).WithSolver(model.Solver{Rtol: s.accuracy.tangents}), nil, 1))
	return path, func(i int, z []float64) []float64 {
		if !s.run(in, slices.Concat(path.At(i), z), c.Inputs, nil, times[i]-times[i-1]) {
			return vector.Scaled(math.NaN(), z)
		}
		return in.State(nil, 0)[len(z):]
	}
}

func backwardWithAdjoint(sys *model.System) *model.System {
	return sys.Reversed().Derive(func(d *model.System) {
		z := expr.Var("the adjoint", expr.Shape{d.Size()})
		gradients := expr.Gradients(expr.Sum(expr.Mul(z, expr.Flatten(d.Rates()...))), d.Vars()...)
		d.States = append(d.States, model.State{Name: z.Name, Var: z, Rate: expr.Neg(expr.Flatten(gradients...)), Initial: expr.Zeros(z.Shape)})
	})
}

// periodicAdjoint returns the adjoint at each sample of a path. With M the monodromy matrix and f the rate, that at the
// start solves (I - Mᵀ + g fᵀ) z = g for any g whose product with f is 1.
func (s *shooting) periodicAdjoint(c *Cycle, path *vector.Path, back pullBack) (adjoints [][]float64) {
	const accuracy = 1e-9
	n, scale := s.sys.size, c.found.problem.scale
	adjoints = make([][]float64, path.Len())
	sweep := func(scaled []float64) { // GMRES needs elements of one size, which those of z have times the scale
		adjoints[path.Len()-1] = floats.DivTo(make([]float64, n), scaled, scale)
		for i := path.Len() - 1; i > 0; i-- {
			adjoints[i-1] = back(i, adjoints[i])
		}
	}
	f := floats.DivTo(make([]float64, n), s.rate(path.At(0), c.Inputs), scale)
	g, z := vector.Scaled(1/vector.Dot(f, f), f), make([]float64, n)
	krylov.Solve(z, func(dst, v []float64) {
		sweep(v)
		floats.SubTo(dst, v, floats.MulTo(dst, adjoints[0], scale))
		floats.AddScaled(dst, vector.Dot(f, v), g)
	}, g, accuracy, mostProducts)
	sweep(z)
	const periodic = 1e-5
	if end := floats.MulTo(make([]float64, n), adjoints[0], scale); !(floats.Distance(end, z, 2) < periodic*floats.Norm(z, 2)) {
		sweep(vector.Scaled(math.NaN(), z))
	}
	return adjoints
}

// Origin returns the time in a cycle's path that is its phase 0, and says whether a reset marks it. That is the reset
// after the longest pause. Without resets, it is the maximum of the first element that varies, or for an angle that
// goes round, where that passes the top of its region, or else half a turn.
func (s *System) Origin(ctx context.Context, c *Cycle) (time float64, atReset bool, err error) {
	defer expr.Catch(&err)
	p, resets := c.Path, resetTimes(c.Path)
	if last := len(resets) - 1; last >= 0 {
		return resets[floats.MaxIdx(differences(append([]float64{resets[last] - c.Period}, resets...)))], true, nil
	}
	const varies = 1e-6
	extent, shooter := p.Extent(), s.shooting(ctx, precise)
	j := 0
	for extent[j] < varies*c.found.problem.scale[j] {
		j++
	}
	beyond := func(_ float64, x []float64) float64 { return -shooter.rate(x, c.Inputs)[j] }
	if turn := c.found.turns[j]; turn != 0 {
		period := s.angles()[j]
		top := s.top(j, period/2)
		beyond = func(_ float64, x []float64) float64 { return math.Remainder(x[j]-top, period) * turn }
	}
	best, peak := -1, func(i int) float64 { return max(vertex(p, i, j), vertex(p, i+1, j)) } // the samples may fall well short
	for i := range p.Len() - 1 {
		if beyond(0, p.At(i)) < 0 && beyond(0, p.At(i+1)) >= 0 && (best < 0 || peak(i) > peak(best)) {
			best = i
		}
	}
	if best < 0 { // the path starts there
		return 0, false, nil
	}
	const samples = 16 // of the step, which is too long to interpolate
	var step vector.Path
	shooter.trace(&step, shooter.plain, p.At(best), c.Inputs, p.Times[best+1]-p.Times[best], samples)
	return p.Times[best] + append(step.Rises(beyond).Times, step.Duration())[0], false, ctx.Err()
}

// top returns the upper end of an element's region, if it has one.
func (s *System) top(element int, otherwise float64) float64 {
	for _, state := range s.model.States {
		if element -= state.Var.Shape.Size(); element < 0 && state.Region != nil {
			return state.Region.Max
		} else if element < 0 {
			break
		}
	}
	return otherwise
}
