package data

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/atomicfile"
)

// Save writes an array as a .npy file, which keeps its shape and every bit. It refuses to replace any of inputs.
func Save(path string, a expr.Array, inputs ...string) error {
	if len(a.Data) != a.Shape.Size() {
		return expr.Errorf(expr.Pos{File: path}, "the Array has %d values in Data, but its Shape %v needs %d", len(a.Data), a.Shape, a.Shape.Size())
	}
	return atomicfile.WriteBytes(path, inputs, appendFloats(npyHeader(a.Shape...), a.Data))
}

// SaveRows writes a whole table as [Create] does. row gives the arguments of [Writer.WriteRow] for each of so many rows.
func SaveRows(path string, columns []string, rows int, row func(int) ([]float64, []string), inputs ...string) error {
	w, err := Create(path, columns, inputs...)
	if err != nil {
		return err
	}
	defer w.Discard()
	for i := range rows {
		values, text := row(i)
		if err := w.WriteRow(values, text...); err != nil {
			return err
		}
	}
	return w.Commit()
}

// Numbered names the columns of a matrix, as in y[0], y[1].
func Numbered(name string, m *mat.Dense) []string {
	columns := make([]string, m.RawMatrix().Cols)
	for i := range columns {
		columns[i] = fmt.Sprintf("%s[%d]", name, i)
	}
	return columns
}
