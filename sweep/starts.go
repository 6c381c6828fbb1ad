package sweep

import (
	"cmp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// LoadStarts reads the Starts of a [Study] from a file that [data.Load] reads. A row holds the
// states in the order of their equations. If a header names them all, they may come in
// any order and among other columns, as in the table of an earlier sweep.
func LoadStarts(path string, sys *model.System) (*mat.Dense, error) {
	pos, size := expr.Pos{File: path}, sys.Size()
	width := 0 // of a table with a header
	a, err := data.LoadColumns(path, func(header []string) ([]int, error) {
		columns := columnsOfStates(header, sys)
		missing := slices.Index(columns, -1)
		if missing < 0 {
			width = size
			return columns, nil
		}
		for i, column := range columns {
			if column >= 0 && (column != i || len(header) != size) {
				return nil, expr.Errorf(pos, "the header names %s but not %s; name every state, or none", sys.Label(i), sys.Label(missing))
			}
		}
		width = len(header)
		return nil, nil
	})
	switch {
	case err != nil:
		return nil, err
	case width > 0:
	case size == 1 && len(a.Shape) == 1:
		width = 1
	case len(a.Shape) > 1 && !a.Shape.Equal(sys.States[0].Var.Shape): // which is one picture
		width = len(a.Data) / a.Shape[0]
	default:
		width = len(a.Data)
	}
	if width != size {
		return nil, expr.Errorf(pos, misfitStart, width, size)
	}
	return mat.NewDense(len(a.Data)/size, size, a.Data), nil
}

// columnsOfStates finds each element of the flat state in a header, in another letter case if need be, or gives it -1.
func columnsOfStates(header []string, sys *model.System) []int {
	exact, loose := map[string]int{}, map[string]int{} // counted from 1, so that 0 is none
	for i, name := range header {
		name = strings.ReplaceAll(name, " ", "")
		exact[name] = i + 1
		if sys.Lookup(name) == nil {
			loose[strings.ToLower(name)] = i + 1
		}
	}
	columns := make([]int, sys.Size())
	for i := range columns {
		label := sys.Label(i)
		columns[i] = cmp.Or(exact[label], exact[strings.ReplaceAll(sys.Caption(label), " ", "")], loose[strings.ToLower(label)]) - 1
	}
	return columns
}
