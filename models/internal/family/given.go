package family

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/model"
)

// Given makes definitions of names and values in turn, which are the fields of a typed constructor.
// It leaves out zeros and empty values, so that they take their defaults. A list of one stands for one number.
func Given(pairs ...any) (defs []model.Def) {
	for pair := range slices.Chunk(pairs, 2) {
		if value := given(pair[1]); !value.IsZero() {
			defs = append(defs, model.Define(pair[0].(string), value))
		}
	}
	return defs
}

func given(field any) model.Value {
	switch x := field.(type) {
	case int:
		return Until(float64(x))
	case float64:
		return Until(x)
	case string:
		return model.Of(x)
	case []float64:
		if len(x) == 1 {
			return model.Of(x[0])
		} else if len(x) > 1 {
			return model.Of(x)
		}
	case *mat.Dense:
		if x != nil && !x.IsEmpty() {
			return model.Of(x)
		}
	}
	return model.Value{}
}

// Until returns the time of a run that ends at end, or no time for 0.
func Until(end float64) model.Value {
	if end == 0 {
		return model.Value{}
	}
	return model.Of(end)
}
