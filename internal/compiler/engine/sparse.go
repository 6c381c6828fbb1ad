package engine

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// A sparseMatrix keeps the non-zeros of a matrix in groups of rows that have
// about as many, each padded to its longest row.
type sparseMatrix struct {
	weights, columns []*expr.Node // of each group, with a row of the matrix in each column
	position         *expr.Node   // of each row among the groups, or nil if they are in order
}

// sparseOf returns nil if a larger share of the elements than most is not 0.
func sparseOf(w *weights, most float64) *sparseMatrix {
	total, budget := 0, int(most*float64(len(w.elements)))
	for _, x := range w.elements {
		if x != 0 {
			if total++; total > budget {
				return nil
			}
		}
	}
	rows := make([][]int, w.rows) // flat positions
	place := func(flat int) (row, column int) {
		if w.transposed {
			return flat % w.rows, flat / w.rows
		}
		return flat / w.columns, flat % w.columns
	}
	longest := 0
	for flat, x := range w.elements {
		if x != 0 {
			row, _ := place(flat)
			rows[row] = append(rows[row], flat)
			longest = max(longest, len(rows[row]))
		}
	}
	s, order := &sparseMatrix{}, make([]int, len(rows))
	for i := range order {
		order[i] = i
	}
	uneven := 4*longest*len(rows) > 5*total
	if uneven {
		slices.SortStableFunc(order, func(a, b int) int { return len(rows[b]) - len(rows[a]) })
		position := make([]float64, len(rows))
		for i, row := range order {
			position[row] = float64(i)
		}
		s.position = expr.Const(expr.Array{Shape: expr.Shape{len(rows)}, Data: position})
	}
	for len(order) > 0 {
		count := len(order)
		if uneven {
			longest = len(rows[order[0]])
			if shorter := slices.IndexFunc(order, func(row int) bool { return 4*len(rows[row]) < 3*longest }); shorter >= 0 {
				count = min(roundUp(shorter, 8), len(order))
			}
		}
		shape := expr.Shape{max(longest, 1), count}
		weights, columns := make([]float64, shape.Size()), make([]float64, shape.Size())
		for i, row := range order[:count] {
			for k, flat := range rows[row] {
				_, column := place(flat)
				weights[k*count+i], columns[k*count+i] = w.elements[flat], float64(column)
			}
		}
		s.weights = append(s.weights, expr.Const(expr.Array{Shape: shape, Data: weights}))
		s.columns = append(s.columns, expr.Const(expr.Array{Shape: shape, Data: columns}))
		order = order[count:]
	}
	return s
}

func (s *sparseMatrix) times(vector *expr.Node) *expr.Node {
	parts := make([]*expr.Node, len(s.weights))
	for i, weights := range s.weights {
		parts[i] = expr.Dot(weights, expr.Gather(vector, s.columns[i]), 0)
	}
	if s.position == nil {
		return expr.Concat(0, parts...)
	}
	return expr.Gather(expr.Concat(0, parts...), s.position)
}
