package sweep

import (
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// LoadStarts reads the Starts of a [Study] from a file that [data.Load] reads. A row holds the
// states in the order of their equations. If a header names them all, they
// may come in any order and among other columns.
func LoadStarts(path string, sys *model.System) (*mat.Dense, error) {
	a, names, err := data.LoadNamed(path)
	if err != nil {
		return nil, err
	}
	pos, size := expr.Pos{File: path}, sys.Size()
	width := len(a.Data)
	switch {
	case names != nil:
		width = len(names)
	case size == 1 && len(a.Shape) == 1:
		width = 1
	case len(a.Shape) > 1 && !a.Shape.Equal(sys.States[0].Var.Shape): // which is one picture
		width /= a.Shape[0]
	}
	table := mat.NewDense(len(a.Data)/width, width, a.Data)
	columns := columnsOfStates(names, sys)
	if names != nil && !slices.Contains(columns, -1) {
		starts := mat.NewDense(len(a.Data)/width, size, nil)
		for i, column := range columns {
			starts.SetCol(i, mat.Col(nil, column, table))
		}
		return starts, nil
	}
	for i, column := range columns {
		if column >= 0 && column != i {
			return nil, expr.Errorf(pos, "the header names %s but not %s; name every state, or none", sys.Label(i), sys.Label(slices.Index(columns, -1)))
		}
	}
	if width != size {
		return nil, expr.Errorf(pos, misfitStart, width, size)
	}
	return table, nil
}

const misfitStart = "a start has %d values, but the model's state has %d; give a row for each start, with the states in the order of their equations"

// columnsOfStates finds each element of the flat state in a header, in another letter case if need be, or gives it -1.
func columnsOfStates(header []string, sys *model.System) []int {
	if header == nil {
		return nil
	}
	exact, loose := map[string]int{}, map[string]int{}
	for i, name := range header {
		name = strings.ReplaceAll(name, " ", "")
		if exact[name] = i + 1; sys.Lookup(name) == nil {
			loose[strings.ToLower(name)] = i + 1
		}
	}
	columns := make([]int, sys.Size())
	for i := range columns {
		label := sys.Label(i)
		if columns[i] = exact[label] - 1; columns[i] < 0 {
			columns[i] = loose[strings.ToLower(label)] - 1
		}
	}
	return columns
}
