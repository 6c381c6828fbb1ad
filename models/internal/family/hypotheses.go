package family

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// ValueOf returns a parameter of a system, or the initial value of a state.
func ValueOf(sys *model.System, name string) expr.Array {
	return sys.Eval(sys.Start, sys.Initial(), sys.Lookup(name))[0]
}

// ArePositive is the hypothesis that those of the parameters that the system has are positive.
func ArePositive(sys *model.System, claim string, names ...string) model.Hypothesis {
	for _, name := range names {
		if sys.Lookup(name) == nil {
			continue
		}
		value := ValueOf(sys, name)
		if i := slices.IndexFunc(value.Data, func(x float64) bool { return !(x > 0) }); i >= 0 {
			return model.Hypothesis{Claim: claim, Detail: fmt.Sprintf("%s is %g", model.Label(name, value.Shape, i), value.Data[i])}
		}
	}
	return model.Hypothesis{Claim: claim, Holds: true}
}

// A computed matrix may differ from its transpose by rounding: in the last bits of a weight, or by a small fraction of
// the terms that cancelled in it, as in pinv(X) @ X.
const (
	lastBits  = 0x1p-50
	cancelled = 1e-12
)

// Symmetry reports whether a square matrix is symmetric but for rounding, and otherwise a pair at which it is not.
func Symmetry(w expr.Array) (row, column int, symmetric bool) { return symmetry(w, math.Inf(1)) }

// symmetry judges each pair by the weaker of its two rows, and by no weight above the limit, so that huge weights
// elsewhere excuse nothing.
func symmetry(w expr.Array, limit float64) (row, column int, symmetric bool) {
	n := w.Shape[0]
	const searched = 64 // rows among which the plainest pair is sought; a large matrix need not be read to its end
	sizes, worst := make([]float64, n), 0.0
	for i := 0; i < n && (worst == 0 || i < searched); i++ {
		for _, x := range w.Row(i).Data {
			if size := math.Abs(x); size > sizes[i] {
				sizes[i] = size
			}
		}
		for j := range i {
			a, b := w.Data[j*n+i], w.Data[i*n+j]
			if gap := math.Abs(a - b); gap > worst && gap > max(lastBits*math.Abs(a), cancelled*min(sizes[i], sizes[j], limit)) {
				worst, row, column = gap, j, i
			}
		}
	}
	return row, column, worst == 0
}

// IsSymmetric is the hypothesis that a matrix of the system is symmetric. One that is so but for rounding stands for
// the symmetric matrix, provided that the difference is negligible beside the leak too. The leak is the least weight
// that could outweigh a unit's own decay, or 0 if that is not known.
func IsSymmetric(sys *model.System, name string, leak float64) model.Hypothesis {
	h, w := model.Hypothesis{Claim: name + " is symmetric", Holds: true}, ValueOf(sys, name)
	if len(w.Shape) == 0 {
		return h
	}
	n := w.Shape[0]
	i, j, symmetric := symmetry(w, leak)
	if h.Holds = symmetric; !symmetric {
		h.Detail = fmt.Sprintf("%s[%d,%d] is %g but %[1]s[%[3]d,%[2]d] is %[5]g", name, i, j, w.Data[i*n+j], w.Data[j*n+i])
	} else if m := mat.NewDense(n, n, w.Data); !mat.Equal(m, m.T()) {
		h.Detail = "to within rounding"
	}
	return h
}
