package engine

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// A matrix that is a few others plus outer products need not be formed to be
// multiplied by a vector. Weights that learn are like that at each stage of a
// step: W plus multiples of W and of outer(y, y).

// A combination is a sum of matrices, each times a scalar.
type combination []multiple

type multiple struct{ factor, matrix *expr.Node }

// outerParts returns the column and row of an outer product, or nil.
func outerParts(n *expr.Node) (column, row *expr.Node) {
	for i, arg := range n.Args {
		if n.Is("mul") && arg.Shape.Equal(expr.Shape{n.Shape[0], 1}) && n.Args[1-i].Shape.Size() == n.Shape[1] {
			return arg, n.Args[1-i]
		}
	}
	return nil, nil
}

func (m multiple) thin() bool {
	column, _ := outerParts(m.matrix)
	return column != nil
}

// combine returns a large matrix as a combination, or nil for any other node.
func (t *tuner) combine(n *expr.Node) combination {
	const least, mostFull, mostTerms = 1024, 2, 20
	if len(n.Shape) != 2 || n.Shape.Size() < least || slices.Min(n.Shape) < 4 {
		return nil
	}
	of := func(i int) combination {
		if !n.Args[i].Shape.Equal(n.Shape) {
			return nil
		}
		return t.combinations[n.Args[i]]
	}
	var sum combination
	switch minus := expr.Number(-1); {
	case n.Is("neg"):
		sum = sum.plus(minus, of(0))
	case n.Is("mul") && len(n.Args[0].Shape) == 0:
		sum = sum.plus(n.Args[0], of(1))
	case n.Is("mul") && len(n.Args[1].Shape) == 0:
		sum = sum.plus(n.Args[1], of(0))
	case n.Is("add") && of(0) != nil && of(1) != nil:
		sum = of(0).plus(expr.Number(1), of(1))
	case n.Is("sub") && of(0) != nil && of(1) != nil:
		sum = of(0).plus(minus, of(1))
	}
	var full []*expr.Node
	for _, term := range sum {
		if !term.thin() && !slices.Contains(full, term.matrix) {
			full = append(full, term.matrix)
		}
	}
	if sum == nil || len(full) > mostFull || len(sum) > mostTerms {
		return combination{{expr.Number(1), n}}
	}
	return sum
}

// plus returns c + factor*other. A term with the factor 1 stays apart, since the
// rounding of 1 + tiny would be the same in every step, and add up.
func (c combination) plus(factor *expr.Node, other combination) combination {
	c = slices.Clone(c)
	for _, term := range other {
		term.factor = expr.Mul(factor, term.factor)
		like := slices.IndexFunc(c, func(m multiple) bool { return m.matrix == term.matrix && !m.factor.Equals(1) })
		if like < 0 || term.factor.Equals(1) {
			c = append(c, term)
		} else {
			c[like].factor = expr.Add(c[like].factor, term.factor)
		}
	}
	return c
}

// matrix forms the sum, with one operation for each term and the largest last.
func (c combination) matrix() *expr.Node {
	sum := expr.Number(0)
	for _, term := range slices.Backward(c) {
		if column, row := outerParts(term.matrix); column != nil {
			sum = expr.Add(sum, expr.Mul(expr.Mul(term.factor, column), row))
		} else {
			sum = expr.Add(sum, expr.Mul(term.factor, term.matrix))
		}
	}
	return sum
}

type productKey struct {
	matrix, vector *expr.Node
	axis           int
}

// times returns a combination times a vector, whose elements lie along an axis.
func (t *tuner) times(c combination, vector *expr.Node, axis int) *expr.Node {
	sum := expr.Number(0)
	for _, term := range c {
		kept, summed := outerParts(term.matrix)
		if axis == 0 {
			kept, summed = summed, kept
		}
		if kept != nil {
			sum = expr.Add(sum, expr.Mul(expr.Mul(term.factor, expr.Dot(expr.Flatten(summed), expr.Flatten(vector), 0)), expr.Flatten(kept)))
			continue
		}
		key := productKey{term.matrix, vector, axis}
		if t.products[key] == nil {
			t.products[key] = t.product(expr.Dot(term.matrix, vector, axis))
		}
		sum = expr.Add(sum, expr.Mul(term.factor, t.products[key]))
	}
	return sum
}
