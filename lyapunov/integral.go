package lyapunov

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// integrals holds an antiderivative of each common activation, written so that it does not overflow, and whether the
// activation strictly increases.
var integrals = map[string]struct {
	of     func(z *expr.Node) *expr.Node
	strict bool
}{
	"tanh": {func(z *expr.Node) *expr.Node {
		return expr.Sub(softplus(expr.Scale(2, z)), expr.Add(z, expr.Number(math.Ln2)))
	}, true},
	"sigmoid": {softplus, true},
	"atan": {func(z *expr.Node) *expr.Node {
		return expr.Sub(expr.Mul(z, expr.Apply("atan", z)), expr.Scale(0.5, expr.Apply("log1p", expr.Mul(z, z))))
	}, true},
	"erf": {func(z *expr.Node) *expr.Node {
		return expr.Add(expr.Mul(z, expr.Apply("erf", z)), expr.Scale(1/math.SqrtPi, expr.Apply("exp", expr.Neg(expr.Mul(z, z)))))
	}, true},
}

func softplus(z *expr.Node) *expr.Node {
	size := expr.Apply("abs", z)
	return expr.Add(expr.Scale(0.5, expr.Add(z, size)), expr.Apply("log1p", expr.Apply("exp", expr.Neg(size))))
}

// integral returns an antiderivative of the scalar f by u, or nil if it knows none. It needs f to be a function of the
// table, or a clamp between constants, of a linear function z of u.
func integral(f, u *expr.Node) *expr.Node {
	z := f
	for (z.Is("min") || z.Is("max")) && z.Args[0].DependsOn(u) != z.Args[1].DependsOn(u) {
		z = z.Args[slices.IndexFunc(z.Args, func(arg *expr.Node) bool { return arg.DependsOn(u) })]
	}
	var byZ *expr.Node
	switch {
	case z != f: // f is z or a constant, so f z - f^2/2 has the slope f in z
		byZ = expr.Mul(f, expr.Sub(z, expr.Scale(0.5, f)))
	case f.Op == expr.OpApply && integrals[f.Func.Name].of != nil:
		z, byZ = f.Args[0], integrals[f.Func.Name].of(f.Args[0])
	}
	slope := expr.Tangent(map[*expr.Node]*expr.Node{u: expr.Number(1)}, z)[0]
	if byZ == nil || slope.DependsOn(u) || switches([]*expr.Node{z}, u) {
		return nil
	}
	return expr.Div(byZ, slope)
}

// switches reports whether some graphs jump as the variables change.
func switches(graphs []*expr.Node, variables ...*expr.Node) bool {
	for n := range expr.Dependents(graphs, variables...) {
		if n.Op == expr.OpApply && n.Func.Jump {
			return true
		}
	}
	return false
}
