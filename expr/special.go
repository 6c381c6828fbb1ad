package expr

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/dynsim/dynsim/internal/proof/interval"
)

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
		{Name: "erfc", Arity: 1, Traits: EdgeAtZero, Doc: "erfc(x): 1 - erf(x), accurate for large x", Eval: unary(math.Erfc), Range: range1(interval.Erfc),
			chain: slope(func(x, _ *Node) *Node { return Scale(-2/math.SqrtPi, Apply("exp", Neg(Apply("square", x)))) })},
		{Name: "lgamma", Arity: 1, Doc: "lgamma(x): the logarithm of the magnitude of the gamma function", steep: true,
			Eval:  unary(func(x float64) float64 { y, _ := math.Lgamma(x); return y }),
			chain: slope(func(x, _ *Node) *Node { return Apply("polygamma", x, Number(0)) })},
		{Name: "polygamma", Arity: 2, Traits: Partial, Eval: polygamma, steep: true,
			chain: slopes(func(x, n, _ *Node) (*Node, *Node) { return Apply("polygamma", x, Add(n, Number(1))), Number(0) })},
		{Name: "poisson", Arity: 2, Traits: Partial, Jump: true, Eval: poissonQuantile,
			Doc: "poisson(mean, u): the Poisson count at the probability u, so that poisson(mean, random(k)) draws one"},
		bessel("besselj", "besselj(n, x): the Bessel function of the first kind, of whole order n", math.Jn, range2(interval.BesselJ)),
		bessel("bessely", "bessely(n, x): the Bessel function of the second kind, of whole order n", math.Yn, nil),
	}
}

// polygamma is the derivative of lgamma of order n + 1.
func polygamma(x, n, _ float64) float64 {
	switch {
	case !(x > 0):
		return math.NaN()
	case n == 0:
		return mathext.Digamma(x)
	}
	return math.Pow(-1, n+1) * math.Gamma(n+1) * mathext.Zeta(n+1, x)
}

// poissonQuantile bisects for the least count whose cumulative probability reaches u.
func poissonQuantile(mean, u, _ float64) float64 {
	const largestMean, farTail = 1e15, 40 // counts stay exact, and no float64 probability lies so many deviations out
	if !(mean >= 0 && mean < largestMean && u >= 0 && u < 1) {
		return math.NaN()
	}
	below, above := -1.0, math.Ceil(mean+farTail*(1+math.Sqrt(mean)))
	for above-below > 1 {
		if middle := math.Floor((below + above) / 2); mathext.GammaIncRegComp(middle+1, mean) >= u {
			above = middle
		} else {
			below = middle
		}
	}
	return above
}

func bessel(name, doc string, f func(int, float64) float64, encloses func(a, b, c interval.Interval) interval.Interval) *Function {
	const maxOrder = 10_000 // the time to compute one grows with its order
	return &Function{
		Name: name, Arity: 2, Traits: Partial, Doc: doc, Range: encloses, steep: true,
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
