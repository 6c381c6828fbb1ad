// Package cohengrossberg holds the competitive networks of Cohen and Grossberg (1983),
//
//	x' = a(x) * (b(x) - c @ d(x)),
//
// which include Hopfield's network, shunting networks and Lotka-Volterra competition.
package cohengrossberg

import (
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// Family is the model as a model file names it. It takes the square matrix c as a parameter, and as equations the
// elementwise functions b(u), a(u) (by default 1) and d(u) (by default u).
//
// Given B(u), an integral of b(u) d'(u), it has the energy d(x) @ c @ d(x) / 2 - sum(B(x)).
type Family struct{}

// Expand implements [model.Family].
func (Family) Expand(spec *model.Spec, evaluate func(model.Value) (expr.Array, error)) (err error) {
	defer expr.Catch(&err)
	d := family.Draft{Spec: spec, Evaluate: evaluate}
	if !d.Has("c") {
		d.Fail("", "this model needs the parameter c, a square matrix whose row i holds the coefficients of the signals into unit i")
	}
	shape := d.Value("c").Shape
	if len(shape) != 2 || shape[0] != shape[1] {
		d.Fail("c", "c has shape %v, but must be a square matrix", shape)
	}
	if !defines(spec, "b") {
		d.Fail("", "this model needs the function b; add an equation such as \"b(u): 1 - u\"")
	}
	if !defines(spec, "a") {
		d.Write("a(u): 1")
	}
	if !defines(spec, "d") {
		d.Write("d(u): u")
	}
	d.Shape("x", shape[0])
	if defines(spec, "B") {
		d.Write("integral: B(x)")
		d.OfferEnergy("sum(signal * (c @ signal))/2 - sum(integral)")
	}
	d.Write("dx/dt: amplification * (drive - c @ signal); amplification: a(x); drive: b(x); signal: d(x) + zeros" + shape[:1].String())
	d.RefuseUnused()
	return nil
}

func defines(spec *model.Spec, function string) bool {
	return slices.ContainsFunc(spec.Equations, func(d model.Def) bool {
		name, _, isFunction := strings.Cut(d.Name, "(")
		return isFunction && strings.TrimSpace(name) == function
	})
}

// Network is a Cohen-Grossberg network. Its functions are expressions in u and the parameters. Goroutines may share one.
type Network struct {
	C *mat.Dense
	// Amplification is a(u), Drive is b(u), Signal is d(u), and Integral is B(u). Only Drive is required.
	Amplification, Drive, Signal, Integral string
	Parameters                             []model.Def
	Initial                                []float64
	// Region is the range of every x, over which the hypotheses of the theorem are checked.
	Region *model.Range
	Time   float64 // the end of a run
}

// Build returns the network's system, whose state is x.
func (n Network) Build() (*model.System, error) {
	if n.Drive == "" {
		return nil, expr.Errorf(expr.Pos{}, "cohengrossberg.Network: Drive is empty; give it the function b(u), such as \"1 - u\"")
	}
	spec := model.Spec{
		Family: Family{}, Parameters: slices.Concat(n.Parameters, family.Given("c", n.C)), Initial: family.Given("x", n.Initial),
		Equations: family.Given("a(u)", n.Amplification, "b(u)", n.Drive, "d(u)", n.Signal, "B(u)", n.Integral), Time: family.Until(n.Time),
	}
	if n.Region != nil {
		spec.Region = []model.Def{model.Define("x", []float64{n.Region.Min, n.Region.Max})}
	}
	return family.Build(n, spec)
}
