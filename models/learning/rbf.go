package learning

import (
	"fmt"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// A Placement says where the centres of an RBF network lie. The default is Fixed.
type Placement string

// The placements. Each starts from the centres given, or from so many of the inputs, spread apart.
const (
	Fixed   Placement = "fixed"
	KMeans  Placement = "kmeans"  // Lloyd's algorithm moves them before the run
	Learned Placement = "learned" // centres and widths follow the gradient too
)

// Placements lists them all.
var Placements = []Placement{Fixed, KMeans, Learned}

// RBF is a network of Gaussian units, as a model file names it. Its states are
// W and b. The centres c and the widths sigma are parameters or, when they are
// learned, the states c and log_sigma.
type RBF struct {
	Placement Placement
	Training
}

// Expand implements [model.Family].
func (f RBF) Expand(spec *model.Spec, evaluate func(model.Value) (expr.Array, error)) (err error) {
	defer expr.Catch(&err)
	d := family.Draft{Spec: spec, Evaluate: evaluate}
	x, y := examples(d)
	inputs := d.Value("x_train")
	centres := startingUnits(d, "centres", inputs)
	units := centres.Shape[0]
	if family.Choice(d, "placement", f.Placement, Placements) == KMeans {
		centres = kMeans(inputs, centres)
	}
	d.Define(model.Define("sigma", spacing(inputs, centres)))
	d.Positive("sigma")
	d.PerNeuron(units, "sigma")

	weights, variance := []weight{plainWeight("W"), plainWeight("b")}, "reshape(sigma^2, -1, 1)"
	start(d, "W", fmt.Sprintf("zeros(%d, %d)", y.columns, units), y.columns, units)
	start(d, "b", fmt.Sprintf("zeros(%d)", y.columns), y.columns)
	if f.Placement == Learned {
		weights, variance = append(weights, plainWeight("c"), plainWeight("log_sigma")), "exp(2*log_sigma)[:, None]"
		d.Define(model.Define("c_start", centres))
		start(d, "c", "c_start", centres.Shape...)
		start(d, "log_sigma", fmt.Sprintf("log(sigma) + zeros(%d)", units), units)
	} else {
		d.Define(model.Define("c", centres))
	}
	allowForSize(d, x.rows, units*(x.columns+y.columns))
	f.train(d, x.rows, weights)
	d.Write(fmt.Sprintf("distance(x): %s; g(x): exp(-distance(x)/(2*%s)); network(x): (W @ g(x) + b[:, None]).T", distances("c"), variance))
	d.RefuseUnused(append([]string{"centres", "sigma", "c_start"}, supervisedParameters...)...)
	return nil
}
