package branch

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/model"
)

// WithTotalsHeld returns a system in which each conserved weighted sum of the state decays to its initial value, and
// the number of those sums. The runs that have the initial totals are unchanged, and their equilibria and cycles become
// isolated (Baumgarte's stabilisation). It returns the family's own system if nothing is conserved.
func (f *Family) WithTotalsHeld() (*model.System, int) {
	totals, speed := f.totals()
	if len(totals) == 0 {
		return f.sys, 0
	}
	measure, restore := mat.NewDense(len(totals), f.n, nil), mat.NewDense(f.n, len(totals), nil)
	for k, total := range totals {
		for i, unit := range f.unit {
			measure.Set(k, i, total[i]/unit)
			restore.Set(i, k, speed*total[i]*unit)
		}
	}
	constant := func(m *mat.Dense) *expr.Node {
		return expr.Const(expr.Array{Shape: expr.Shape{m.RawMatrix().Rows, m.RawMatrix().Cols}, Data: m.RawMatrix().Data})
	}
	return f.sys.Derive(func(d *model.System) {
		var offsets []*expr.Node
		for _, state := range d.States {
			offsets = append(offsets, expr.Sub(state.Var, state.Initial))
		}
		pull, first := expr.MatMul(constant(restore), expr.MatMul(constant(measure), expr.Flatten(offsets...))), 0
		for i, state := range d.States {
			last := first + state.Var.Shape.Size()
			d.States[i].Rate, first = expr.Sub(state.Rate, expr.Reshape(expr.Slice(pull, 0, first, last), state.Var.Shape)), last
		}
	}), len(totals)
}

// totals returns an orthonormal basis of the directions in which the rates have no part at any of many random
// positions, and a typical rate.
func (f *Family) totals() (basis [][]float64, speed float64) {
	const spare, rounding = 300, 1e-13 // a rectified rate may be 0 in most of the box
	if f.n > MaxFactorised || f.delays != nil || len(f.sys.Events) > 0 || slices.Max(f.turns) > 0 {
		return nil, 0
	}
	random, samples := rand.New(rand.NewPCG(3, 3)), mat.NewDense(2*f.n+spare, f.n, nil)
	position, sizes := make([]float64, f.n+len(f.parameters)), make([]float64, f.n)
	for k := range 2*f.n + spare {
		for i := range position {
			if position[i] = random.Float64(); i < f.n {
				position[i] += f.low[i] / f.unit[i]
			}
		}
		if rates := f.rate(position); finite.All(rates) && floats.Norm(rates, 2) > 0 {
			speed = max(speed, floats.Norm(rates, math.Inf(1)))
			samples.SetRow(k, vector.Normalised(rates))
		}
	}
	for i := range sizes { // a slow state is not a conserved one
		column := samples.ColView(i).(*mat.VecDense)
		if sizes[i] = column.Norm(2); sizes[i] == 0 {
			sizes[i] = 1
		}
		column.ScaleVec(1/sizes[i], column)
	}
	var svd mat.SVD
	if speed == 0 || !svd.Factorize(samples, mat.SVDThinV) {
		return nil, 0
	}
	var vectors mat.Dense
	svd.VTo(&vectors)
	for k := svd.Rank(rounding); k < f.n; k++ {
		total := mat.Col(nil, k, &vectors)
		floats.Div(total, sizes)
		basis = append(basis, vector.Normalised(vector.Orthogonal(total, basis...)))
	}
	return slices.Clip(basis), speed
}
