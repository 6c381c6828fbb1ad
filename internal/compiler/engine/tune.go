package engine

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// A tuner rewrites a graph for speed. Its rules change only how values round.
type tuner struct {
	*Program
	changing map[*expr.Node]bool
	// exact counts the operations that stay as written before a jump, where the
	// last bit decides: floor(t/0.1) must not become floor(t*10).
	exact        map[*expr.Node]int
	combinations map[*expr.Node]combination
	products     map[productKey]*expr.Node
	inverses     map[*expr.Node]*expr.Node
}

func (p *Program) tuned(roots, targets []*expr.Node) []*expr.Node {
	t := tuner{
		Program: p, changing: expr.Dependents(roots, targets...), exact: map[*expr.Node]int{},
		combinations: map[*expr.Node]combination{}, products: map[productKey]*expr.Node{}, inverses: map[*expr.Node]*expr.Node{},
	}
	for _, n := range slices.Backward(expr.Order(roots...)) {
		const reach = 3
		level := t.exact[n] - 1
		if n.Op == expr.OpGather || n.Op == expr.OpApply && n.Func.Jump {
			level = reach
		}
		for _, arg := range n.Args {
			if level > t.exact[arg] {
				t.exact[arg] = level
			}
		}
	}
	return expr.Rewrite(roots, t.rewrite)
}

func (t *tuner) rewrite(old, n *expr.Node) *expr.Node {
	if n.Op == expr.OpNamed {
		return n.Args[0]
	}
	if n.Op == expr.OpDot {
		n = t.product(n)
	}
	if t.changing[old] && t.exact[old] == 0 && old.Is("div") && n.Is("div") && !t.changing[old.Args[1]] {
		inverse := t.inverse(n.Args[1])
		if !slices.ContainsFunc(inverse.Data, func(x float64) bool { return math.IsInf(x, 0) }) {
			n = expr.Mul(n.Args[0], inverse)
		}
	}
	if sum := t.combine(n); sum != nil && t.combinations[n] == nil {
		if t.changing[old] && slices.ContainsFunc(sum, multiple.thin) {
			n = expr.Broadcast(sum.matrix(), n.Shape)
		}
		t.combinations[n] = sum
	}
	return n
}

// inverse returns one node for each divisor, so that equal quotients, and all that follows from them, stay one.
func (t *tuner) inverse(divisor *expr.Node) *expr.Node {
	if t.inverses[divisor] == nil {
		t.inverses[divisor] = expr.Div(expr.Number(1), divisor)
	}
	return t.inverses[divisor]
}

// product uses the structure of a matrix that multiplies a vector.
func (t *tuner) product(n *expr.Node) *expr.Node {
	matrix, vector := matrixAndVector(n)
	if sum := t.combinations[matrix]; slices.ContainsFunc(sum, multiple.thin) {
		return expr.Broadcast(t.times(sum, vector, n.Axis), n.Shape)
	}
	if matrix == nil || len(matrix.Data) < 1024 {
		return n
	}
	w := t.pool.weightsOf(matrix, n.Axis)
	if _, seen := w.sparse[t.lanes]; !seen {
		// Past this share of non-zeros, gathering them costs more than a dense row.
		share := 0.08
		if t.lanes > 1 {
			share = 0.15
		}
		w.sparse[t.lanes] = sparseOf(w, share)
	}
	if sparse := w.sparse[t.lanes]; sparse != nil {
		return sparse.times(expr.Flatten(vector))
	}
	if w.symmetric() {
		return t.symmetricProduct(matrix, expr.Flatten(vector))
	}
	return n
}

// symmetricProduct computes one product for a vector on either side and for its multiples. The
// gradient of a network's energy then shares the product in its rates.
func (t *tuner) symmetricProduct(matrix, vector *expr.Node) *expr.Node {
	for i, arg := range vector.Args {
		if factor, ok := arg.Uniform(); ok && vector.Is("mul") && vector.Args[1-i].Shape.Equal(vector.Shape) {
			return expr.Scale(factor, t.symmetricProduct(matrix, vector.Args[1-i]))
		}
	}
	const eitherAxis = -1
	key := productKey{matrix, vector, eitherAxis}
	if t.products[key] == nil {
		t.products[key] = expr.MatMul(matrix, vector)
	}
	return t.products[key]
}

// matrixAndVector takes apart a matrix times a vector, on either side. It returns
// nil for any other node.
func matrixAndVector(n *expr.Node) (matrix, vector *expr.Node) {
	if n.Op != expr.OpDot || len(n.Shape) != 1 {
		return nil, nil
	}
	for i, arg := range n.Args {
		other := n.Args[1-i]
		if arg.Shape.Equal(span(n)) && other.Shape.Size() == arg.Shape[n.Axis] && (vectorAxis(other.Shape) == len(other.Shape)-1) == (n.Axis == 1) {
			return arg, other
		}
	}
	return nil, nil
}
