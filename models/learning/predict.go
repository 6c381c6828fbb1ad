package learning

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/model"
)

// Rows lays data out as inputs. A list is one row, or a column if the network has one
// input. For a network that predicts a series it is a series, and gives each of its windows.
func (n *Network) Rows(data expr.Array) (*mat.Dense, error) {
	_, columns := n.Training.Inputs.Dims()
	size := len(data.Data)
	switch {
	case n.Window > 0 && size >= columns && alike(data.Shape, expr.Shape{size}):
		rows := mat.NewDense(size-columns+1, columns, nil)
		rows.Apply(func(i, j int, _ float64) float64 { return data.Data[i+columns-1-j] }, rows)
		return rows, nil
	case len(data.Shape) > 0 && data.Shape[1:].Size() == columns, size == columns && len(data.Shape) < 2:
		return mat.NewDense(size/columns, columns, slices.Clone(data.Data)), nil
	}
	if n.Window > 0 {
		return nil, expr.Errorf(expr.Pos{}, "the data has shape %v, but the network takes a series of at least %d samples in one column", data.Shape, columns)
	}
	return nil, expr.Errorf(expr.Pos{}, "the data has shape %v, but the network takes %d values in each row; give it the columns of the inputs alone", data.Shape, columns)
}

// Predict applies the network to each row. What it gives depends on its [Kind].
func (n *Network) Predict(rows *mat.Dense) (outputs *mat.Dense, err error) {
	defer expr.Catch(&err)
	if rows == nil || rows.IsEmpty() {
		return nil, expr.Errorf(expr.Pos{}, "there are no rows to predict")
	}
	count, columns := rows.Dims()
	if _, want := n.Training.Inputs.Dims(); columns != want {
		return nil, expr.Errorf(expr.Pos{}, "the network takes %d values in a row, not %d", want, columns)
	}
	data := mat.DenseCopyOf(rows).RawMatrix().Data
	for i, x := range data {
		switch {
		case !finite.Is(x):
			return nil, expr.Errorf(expr.Pos{}, "row %d holds %g; fill the value in, or remove the row", i/columns+1, x)
		case n.Kind == Distribution && !isBit(x):
			return nil, expr.Errorf(expr.Pos{}, "row %d holds %g; a unit is 1 for on, and -1 or 0 for off", i/columns+1, x)
		}
	}
	const mostRows = 1024 // at a time, so that the hidden layers stay small
	block := expr.Var("rows", expr.Shape{min(count, mostRows), columns})
	network, err := n.compile(block)
	if err != nil {
		return nil, err
	}
	width := 1
	if n.Kind == Supervised {
		_, width = n.Training.Targets.Dims()
	}
	var all []float64
	padded := make([]float64, block.Shape.Size())
	for part := range slices.Chunk(data, len(padded)) {
		copy(padded, part)
		all = network.Append(all, padded)
	}
	return mat.NewDense(count, width, all[:count*width]), nil
}

// Unfamiliar returns a warning if an input lies far outside those of training, as
// one in other units or in another column does, and otherwise "".
func (n *Network) Unfamiliar(rows *mat.Dense) string {
	const far = 2 // widths of the range
	for j := range min(rows.RawMatrix().Cols, n.Training.Inputs.RawMatrix().Cols) {
		known := mat.Col(nil, j, n.Training.Inputs)
		low, high := slices.Min(known), slices.Max(known)
		for i, x := range mat.Col(nil, j, rows) {
			if reach := far * (high - low); reach > 0 && (x < low-reach || x > high+reach) {
				return fmt.Sprintf("input %d of row %d is %g, but in training it lay between %g and %g; "+
					"check that the rows have the order and the units of the model's inputs", j+1, i+1, x, low, high)
			}
		}
	}
	return ""
}

// compile returns network(rows), with the weights as constants.
func (n *Network) compile(rows *expr.Node) (*engine.Function, error) {
	name := fmt.Sprint("rows_", len(n.system.Parameters))
	system := n.system.Derive(func(d *model.System) { d.Parameters = append(d.Parameters, model.Quantity{Name: name, Node: rows}) })
	outputs, err := system.Expression("network(" + name + ")")
	if err != nil {
		return nil, err
	}
	held := map[*expr.Node]*expr.Node{}
	for _, v := range expr.Order(outputs) {
		if v.Op == expr.OpVar && v != rows {
			held[v] = expr.Const(system.Eval(n.t, n.state, v)[0])
		}
	}
	return engine.NewFunction([]*expr.Node{rows}, expr.Substitute(held, outputs)...)
}
