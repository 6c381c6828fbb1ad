package equilibrium

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// singular returns the directions, of length 1 in units of the scale, in which the Jacobian at x is nearly 0.
func (f *Field) singular(x []float64) [][]float64 {
	n := f.size
	if n > MaxDense {
		return nil
	}
	weights := make([]float64, n)
	a := f.balanced(weights, x, 0)
	if a == nil {
		return nil
	}
	// A row that is flat at x, next to its variation nearby, is 0 and not merely small.
	for i, size := range f.variation(x) {
		if 1/weights[i] < 1e-4*size/reach {
			clear(a.RawRowView(i))
		}
	}
	var svd mat.SVD
	f.lu.Factorize(a)
	if f.lu.Cond() < 1e6 || !svd.Factorize(a, mat.SVDThin) {
		return nil
	}
	var v mat.Dense
	svd.VTo(&v)
	var directions [][]float64
	for j := svd.Rank(1e-6); j < n; j++ {
		directions = append(directions, mat.Col(nil, j, &v))
	}
	return directions
}

// dimension returns the number of independent directions in which equilibria continue from x.
func (c *catalogue) dimension(ctx context.Context, x []float64) int {
	var basis [][]float64
	for _, v := range c.field.singular(x) {
		for _, sign := range []float64{1, -1} {
			// Other equilibria at two distances are no accident.
			moved := c.slide(ctx, x, v, sign*coarse/2)
			if moved == nil || c.slide(ctx, x, v, sign*coarse/14) == nil {
				continue
			}
			for _, b := range basis {
				floats.AddScaled(moved, -floats.Dot(b, moved), b)
			}
			if length := floats.Norm(moved, 2); length > 0.5 {
				floats.Scale(1/length, moved)
				basis = append(basis, moved)
			}
			break
		}
	}
	return len(basis)
}

// slide steps from x along v and returns to equilibrium. If that ends about as far from x, it returns the direction.
func (c *catalogue) slide(ctx context.Context, x, v []float64, by float64) []float64 {
	f := c.field
	y := floats.MulTo(make([]float64, len(x)), v, f.Scale)
	floats.AddScaledTo(y, x, by, y)
	if !f.Newton(ctx, y) {
		return nil
	}
	floats.Sub(y, x)
	floats.Div(y, f.Scale)
	length := floats.Norm(y, 2)
	if ratio := length / max(by, -by); ratio < 0.5 || ratio > 2 {
		return nil
	}
	floats.Scale(1/length, y)
	return y
}

// sets groups the members into connected sets. Without a full cover of boxes their spacing says nothing, and all of
// one dimension are taken together.
func (c *catalogue) sets() [][]candidate {
	var sets [][]candidate
	for left := slices.Clone(c.members); len(left) > 0; {
		set := []candidate{left[0]}
		left = left[1:]
		for i := 0; i < len(set); i++ {
			left = slices.DeleteFunc(left, func(m candidate) bool {
				linked := c.field.distance(m.x, set[i].x) < 4*coarse || !c.covered && m.dimension == set[i].dimension
				if linked {
					set = append(set, m)
				}
				return linked
			})
		}
		sets = append(sets, set)
	}
	return sets
}

// classifySet describes a set by the member nearest its centre.
func (c *catalogue) classifySet(ctx context.Context, set []candidate) Point {
	f := c.field
	centre, votes := make([]float64, f.size), make([]int, f.size+1)
	var states [][]float64
	for _, m := range set {
		floats.AddScaled(centre, 1/float64(len(set)), m.x)
		states = append(states, m.x)
		votes[m.dimension]++
	}
	chosen := set[0]
	for _, m := range set {
		if f.distance(m.x, centre) < f.distance(chosen.x, centre) {
			chosen = m
		}
	}
	p := c.classify(ctx, chosen.x, chosen.spread.Grown(1e-12, f.Scale))
	p.Stability, p.Kind, p.Isolated = NonHyperbolic, Set, false
	slices.SortFunc(states, slices.Compare)
	p.Dimension, p.Members = slices.Index(votes, slices.Max(votes)), states
	return p
}
