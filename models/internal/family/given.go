package family

import (
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/model"
)

// Given collects the definitions of a typed constructor, leaving out its zero fields.
type Given []model.Def

// List adds a list, unless it is empty. A list of one stands for one number.
func (g *Given) List(name string, values ...float64) {
	if len(values) == 1 {
		*g = append(*g, model.Define(name, values[0]))
	} else if len(values) > 1 {
		*g = append(*g, model.Define(name, values))
	}
}

// Number adds a number, unless it is 0.
func (g *Given) Number(name string, value float64) {
	if value != 0 {
		g.List(name, value)
	}
}

// Matrix adds a matrix, unless it is nil.
func (g *Given) Matrix(name string, m *mat.Dense) {
	if m != nil {
		*g = append(*g, model.Define(name, m))
	}
}

// Until returns the time of a run that ends at end, or no time for 0.
func Until(end float64) model.Value {
	if end == 0 {
		return model.Value{}
	}
	return model.Of(end)
}
