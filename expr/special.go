package expr

import "math"

// inverseTrigonometric is built on atan, and so shares its vector code, derivative and range.
var inverseTrigonometric = []builtin{
	{"asin(x): the arcsine", func(c call) *Node {
		x, one := c.args[0], Number(1)
		return Scale(2, Apply("atan", Div(x, Add(one, Apply("sqrt", Mul(Sub(one, x), Add(one, x)))))))
	}},
	{"acos(x): the arccosine", func(c call) *Node {
		x, one := c.args[0], Number(1)
		return Scale(2, Apply("atan", Apply("sqrt", Div(Sub(one, x), Add(one, x)))))
	}},
	{"atan2(y, x): the angle of the point (x, y), above -pi and up to pi", func(c call) *Node { return angle(c.args[0], c.args[1]) }},
}

// angle divides by the larger coordinate, so that its slopes are finite on the axes.
func angle(y, x *Node) *Node {
	zero := Number(0)
	halfTurn := If(Less(y, zero), Number(-math.Pi), Number(math.Pi))
	steep := Less(Apply("abs", x), Apply("abs", y))
	inner := Apply("atan", Div(If(steep, Neg(x), y), If(steep, y, If(x, x, Number(1)))))
	return Add(inner, If(steep, Scale(0.5, halfTurn), If(Less(x, zero), halfTurn, zero)))
}

// specialFunctions are rare, and go through Go's math.
func specialFunctions() []*Function {
	return []*Function{
		{Name: "erfc", Arity: 1, Traits: EdgeAtZero, Doc: "erfc(x): 1 - erf(x), accurate for large x", Eval: unary(math.Erfc),
			chain: slope(func(x, _ *Node) *Node { return Scale(-2/math.SqrtPi, Apply("exp", Neg(Apply("square", x)))) })},
		bessel("besselj", "besselj(n, x): the Bessel function of the first kind, of whole order n", math.Jn),
		bessel("bessely", "bessely(n, x): the Bessel function of the second kind, of whole order n", math.Yn),
	}
}

func bessel(name, doc string, f func(int, float64) float64) *Function {
	const maxOrder = 10_000 // the time to compute one grows with its order
	return &Function{
		Name: name, Arity: 2, Traits: Partial, Doc: doc, steep: true,
		Eval: func(n, x, _ float64) float64 {
			if n != math.Trunc(n) || math.Abs(n) > maxOrder {
				return math.NaN()
			}
			return f(int(n), x)
		},
		chain: slopes(func(n, x, _ *Node) (*Node, *Node) {
			one := Number(1)
			return Number(0), Scale(0.5, Sub(Apply(name, Sub(n, one), x), Apply(name, Add(n, one), x)))
		}),
	}
}
