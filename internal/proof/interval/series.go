package interval

import "math"

// Elementary functions at a point, in floating point, each with a bound on its relative error in units of
// u = 2^-53. The bounds rest on two facts. One operation errs by at most 1u. Horner's rule with rounded coefficients
// errs by at most the sum of (2k+2)u |c_k z^k|, whether or not its steps are fused. Every series is cut where its
// remainder is below 0.1u. No bound here exceeds 16u, and enclosures allow twice that.
const (
	unit  = 0x1p-53
	slack = 32 * unit
	// underflow covers absolute errors among subnormal numbers, which relative bounds miss.
	underflow = 0x1p-1068

	ln2Hi = 0x1.62e42feep-1 // 32 bits, so its product with an exponent is exact
	ln2Lo = math.Ln2 - ln2Hi
)

// Taylor coefficients. Factorials to 22! are exact in float64, so each is rounded once.
var (
	expm1Series = coefficients(14, func(k int) float64 { return 1 / factorial(k+1) })
	sinSeries   = coefficients(10, func(k int) float64 { return 1 / factorial(2*k+1) })
	cosSeries   = coefficients(10, func(k int) float64 { return 1 / factorial(2*k) })
	oddSeries   = coefficients(23, func(k int) float64 { return 1 / float64(2*k+1) })
)

func coefficients(n int, term func(int) float64) []float64 {
	c := make([]float64, n)
	for k := range c {
		c[k] = term(k)
	}
	return c
}

func factorial(n int) float64 {
	f := 1.0
	for k := 2; k <= n; k++ {
		f *= float64(k)
	}
	return f
}

func horner(c []float64, z float64) float64 {
	sum := 0.0
	for k := len(c) - 1; k >= 0; k-- {
		sum = math.FMA(sum, z, c[k])
	}
	return sum
}

// around encloses the number that y approximates with at most the given relative error, which has 2u to spare.
// An infinite y stands for an overflow.
func around(y, relative float64) Interval {
	if math.IsInf(y, 0) {
		return Scale(1-2*relative, Point(y))
	}
	return New(y, y).widened(math.Abs(y)*relative + underflow)
}

func (x Interval) widened(by float64) Interval { return Interval{x.Lo - by, x.Hi + by, x.Flaws} }

// reduceExp returns k and p with e^x = 2^k (1 + p), for |x| < 800. The reduced argument r has |r| < 0.35 and errs by
// 0.36u absolutely. Horner's rule adds 3.4u to p and the product 1u, and -0.3 < p < 0.42.
func reduceExp(x float64) (k int, p float64) {
	n := math.Floor(x*math.Log2E + 0.5)
	r := (x - n*ln2Hi) - n*ln2Lo
	return int(n), r * horner(expm1Series, r)
}

// exp errs by 5u: (0.42 * 4.5 + 1.42 * 0.36) / 0.7 from p, and 1 from the sum.
func exp(x float64) float64 {
	k, p := reduceExp(min(max(x, -799), 799))
	return math.Ldexp(1+p, k)
}

// expm1 errs by 11u. The worst cancellation is at k = 1, p = -0.3: 2 (0.3 * 4.5 + 0.71 * 0.36) / 0.4, and 2 more.
func expm1(x float64) float64 {
	if math.Abs(x) > 36 {
		return exp(x) - 1
	}
	k, p := reduceExp(x)
	scale := math.Float64frombits(uint64(1023+k) << 52)
	return scale*p + (scale - 1)
}

// tanh errs by 13u for x >= 0. Past 20 it is 1 to within 0.1u.
func tanh(x float64) float64 {
	e := expm1(2 * min(x, 20))
	return e / (e + 2)
}

// sinh errs by 14u for x >= 0: the terms are positive, and e/(e+1) does not magnify the error of e.
func sinh(x float64) float64 {
	if x > 36 {
		return cosh(x)
	}
	e := expm1(x)
	return (e + e/(e+1)) / 2
}

// cosh errs by 12u for x >= 0. It squares e^(x/2) so as not to overflow early.
func cosh(x float64) float64 {
	h := exp(x / 2)
	return h/2*h + 0.5/h/h
}

// sigmoid errs by 7u.
func sigmoid(x float64) float64 {
	e := exp(-math.Abs(x))
	if x < 0 {
		return e / (1 + e)
	}
	return 1 / (1 + e)
}

// logRatio is log((1+s)/(1-s)) for |s| < 0.18. It adds 3.2u to 1.04 times the error of s.
func logRatio(s float64) float64 { return 2 * s * horner(oddSeries[:12], s*s) }

// log errs by 9u for x > 0: log(m) has 5.3u, and is no larger than the result; the sums add 3u.
func log(x float64) float64 {
	if x == inf {
		return x
	}
	m, e := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, e = 2*m, e-1
	}
	k := float64(e)
	return k*ln2Hi + (k*ln2Lo + logRatio((m-1)/(m+1)))
}

// log1p errs by 13u for x > -1: rounding 1 + x costs 1u / log(1.29).
func log1p(x float64) float64 {
	if math.Abs(x) < 0.29 {
		return logRatio(x / (2 + x))
	}
	return log(1 + x)
}

// atanh errs by 15u for 0 <= x < 1, as log1p does not magnify the 2u of a positive argument.
func atanh(x float64) float64 { return log1p(2*x/(1-x)) / 2 }

// atan errs by 11u for x >= 0. The series adds 3.6u to the 3u of its argument, |s| < 0.415, and is at most 1.01 times
// the result; the constant is at most twice the result, and the sum adds 1u.
func atan(x float64) float64 {
	base, s := 0.0, x
	switch {
	case x > 2.414:
		base, s = math.Pi/2, -1/x
	case x > 0.414:
		base, s = math.Pi/4, (x-1)/(x+1)
	}
	return base + s*horner(oddSeries, -s*s)
}

// maxAngle is the size up to which angles are reduced.
const maxAngle = 1 << 40

// sinShifted encloses sin(x + quarters * pi/2) for |x| <= maxAngle. The first FMA is exact, and the second leaves r,
// |r| < 0.79, wrong by 1u and |k| 2^-106. The series then err by 7u at most.
func sinShifted(x float64, quarters int64) Interval {
	const hi = 0x1.921fb54442d18p0
	k := math.Floor(x*(2/math.Pi) + 0.5)
	r := math.FMA(-k, math.Pi/2-hi, math.FMA(-k, hi, x))
	q := int64(k) + quarters
	var y float64
	if q&1 == 0 {
		y = r * horner(sinSeries, -r*r)
	} else {
		y = horner(cosSeries, -r*r)
	}
	if q&2 != 0 {
		y = -y
	}
	if x == 0 {
		return New(y, y)
	}
	return around(y, slack).widened(math.Abs(k) * 0x1p-104)
}

// positiveSeries encloses the sum of t_0 = first and t_k = t_(k-1) ratio(k). The ratios are not negative, err by 4u
// at most, and stay below 1/2 once they are below it, so the remainder is less than the last term.
func positiveSeries(first float64, ratio func(k float64) float64) Interval {
	sum, term := first, first
	for k := 1.0; ; k++ {
		r := ratio(k)
		term *= r
		sum += term
		if r < 0.49 && term <= sum*unit {
			return around(sum, (6*k+8)*unit)
		}
	}
}

// erfAt encloses erf(x) = 2/sqrt(pi) e^(-x^2) sum 2^k x^(2k+1) / (1 * 3 * ... * (2k+1)).
func erfAt(x float64) Interval {
	switch {
	case x == 0:
		return Interval{}
	case x < 0:
		return Neg(erfAt(-x))
	case x > 6: // 1 - erf(6) = 2.2e-17
		return New(1-unit, 1)
	}
	sum := positiveSeries(x, func(k float64) float64 { return 2 * x * x / (2*k + 1) })
	return Mul(Mul(sum, around(2/math.SqrtPi, 4*unit)), Exp(Neg(Square(New(x, x)))))
}

// erfcAt uses Laplace's continued fraction where 1 - erf(x) would lose digits. Its terms are positive, so its tail
// may be any positive number.
func erfcAt(x float64) Interval {
	const terms = 60 // enough for 2^-53 from x = 2 on
	if x < 2 {
		return Sub(New(1, 1), Erf(Point(x)))
	}
	at, fraction := Point(x), New(x, inf)
	if x == inf {
		return Interval{}
	}
	for k := terms; k > 0; k-- {
		fraction = Add(at, Div(Point(float64(k)/2), fraction))
	}
	return Div(Mul(Exp(Neg(Square(at))), around(1/math.SqrtPi, 4*unit)), fraction)
}

// besselJAt applies the trapezoidal rule to Bessel's integral, the mean of cos(n t - x sin(t)) over a turn. With m
// points it errs by the sum of J_k(x) for k = n ± m, n ± 2m, ..., and |J_k(x)| < (e x/2k)^k, so here by under 2^-60.
func besselJAt(n, x float64) Interval {
	points := math.Ceil(math.Abs(n) + 3*math.Abs(x) + 60)
	step, sum := Div(around(2*math.Pi, 4*unit), Point(points)), Interval{}
	for k := range int(points) {
		t := Scale(float64(k), step)
		sum = Add(sum, Cos(Sub(Scale(n, t), Scale(x, Sin(t)))))
	}
	return Add(Div(sum, Point(points)), New(-0x1p-60, 0x1p-60))
}

// exprelAt encloses the integral from 0 to 1 of s^n e^(s x) ds, for a finite x.
func exprelAt(x, n float64) Interval {
	switch {
	case x == 0:
		return Div(New(1, 1), New(n+1, n+1))
	case x > 700:
		return New(exprelAt(700, n).Lo, inf)
	case math.Abs(x) > 30+2*n: // by parts, which is stable here
		at := New(x, x)
		e, y := Exp(at), Div(Expm1(at), at)
		for k := 1.0; k <= n; k++ {
			y = Div(Sub(e, Scale(k, y)), at)
		}
		return y
	case x > 0:
		return positiveSeries(1/(n+1), func(k float64) float64 { return x / k * ((n + k) / (n + k + 1)) })
	}
	// Kummer's transformation makes the terms positive.
	return Mul(Exp(New(x, x)), positiveSeries(1/(n+1), func(k float64) float64 { return -x / (n + k + 1) }))
}
