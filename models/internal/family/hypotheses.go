package family

import (
	"fmt"
	"math"
	"slices"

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

// Symmetry returns the pair of a square matrix that differs most from its
// mirror image, and whether that difference is no more than rounding.
func Symmetry(w expr.Array) (row, column int, symmetric bool) {
	n := w.Shape[0]
	var worst, largest float64
	for i := range n {
		for j := i; j < n; j++ {
			a, b := w.Data[i*n+j], w.Data[j*n+i]
			largest = max(largest, math.Abs(a))
			if gap := math.Abs(a - b); gap > worst {
				worst, row, column = gap, i, j
			}
		}
	}
	return row, column, worst <= 1e-12*largest
}

// IsSymmetric is the hypothesis that a matrix of the system is symmetric. One that is so only to within rounding, as a
// computed matrix may be, counts as the symmetric matrix that it stands for, and the detail says so.
func IsSymmetric(sys *model.System, name string) model.Hypothesis {
	h, w := model.Hypothesis{Claim: name + " is symmetric", Holds: true}, ValueOf(sys, name)
	if len(w.Shape) == 0 {
		return h
	}
	i, j, symmetric := Symmetry(w)
	a, b := w.Data[i*w.Shape[0]+j], w.Data[j*w.Shape[0]+i]
	if h.Holds = symmetric; !symmetric {
		h.Detail = fmt.Sprintf("%s[%d,%d] is %g but %[1]s[%[3]d,%[2]d] is %[5]g", name, i, j, a, b)
	} else if a != b {
		h.Detail = fmt.Sprintf("to within rounding, %.1g", math.Abs(a-b))
	}
	return h
}
