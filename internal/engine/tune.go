package engine

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// A tuner rewrites the part of a graph that a loop repeats. Its rules may change
// the last bits of a value, and nothing more.
type tuner struct {
	lanes    int
	changing map[*expr.Node]bool
	// exact counts the operations that stay as written before a jump, where the
	// last bit decides: floor(t/0.1) must not become floor(t*10).
	exact  map[*expr.Node]int
	sparse map[sparseKey]*sparseMatrix
}

type sparseKey struct {
	matrix     *expr.Node
	transposed bool
}

func tuned(roots, targets []*expr.Node, lanes int) []*expr.Node {
	t := tuner{lanes, expr.Dependents(roots, targets...), map[*expr.Node]int{}, map[sparseKey]*sparseMatrix{}}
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
	switch {
	case n.Op == expr.OpDot:
		return t.product(n)
	case !t.changing[old] || t.exact[old] > 0:
	case old.Is("div") && n.Is("div") && !t.changing[old.Args[1]]:
		inverse := expr.Div(expr.Number(1), n.Args[1])
		if !slices.ContainsFunc(inverse.Data, func(x float64) bool { return math.IsInf(x, 0) }) {
			return expr.Mul(n.Args[0], inverse)
		}
	}
	return n
}

// product uses the zeros of a constant matrix.
func (t *tuner) product(n *expr.Node) *expr.Node {
	matrix, vector, transposed := matrixAndVector(n)
	if matrix == nil || len(matrix.Data) < 1024 {
		return n
	}
	key := sparseKey{matrix, transposed}
	if _, seen := t.sparse[key]; !seen {
		// A gathered element costs about as much as this share of a dense row.
		share := 0.08
		if t.lanes > 1 {
			share = 0.03
		}
		t.sparse[key] = sparseOf(matrix, transposed, share)
	}
	if sparse := t.sparse[key]; sparse != nil {
		return sparse.times(vector)
	}
	return n
}
