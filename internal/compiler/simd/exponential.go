package simd

import "math"

const (
	ln2Low       = 2.3190468138462996e-17 // ln 2 less its nearest float64
	exponentBias = 1023
	mantissaBits = 52
)

// The coefficients of r² and r⁴ in [Builder.tanhParts].
const (
	tanhP1, tanhP2 = 0.44443268298887445, 0.015868311858848717
	tanhQ1, tanhQ2 = 0.11109934965554692, 0.0010574175273433482
)

// tanhParts returns p and q with tanh(scale*r) = r*q/p, to 6e-18 while
// |scale*r| <= ln(2)/4. The coefficients interpolate at Chebyshev points. It
// follows that exp(2*scale*r) = (p + r*q)/(p - r*q).
func (b *Builder) tanhParts(r Value, scale float64) (p, q Value) {
	z, s2 := b.Do(Mul, r, r), scale*scale
	p = b.polynomial(z, []float64{1, tanhP1 * s2, tanhP2 * s2 * s2})
	q = b.polynomial(z, []float64{scale, tanhQ1 * scale * s2, tanhQ2 * scale * s2 * s2})
	return p, q
}

// octaves finds the whole k nearest to factor*x/ln 2. It returns k, and
// 2^(k+shift) from the bits that the rounding leaves.
func (b *Builder) octaves(x Value, factor float64, shift int) (k, power Value) {
	offset := b.Number(roundingShift + exponentBias + float64(shift))
	rounded := b.Do(MulAdd, x, b.Number(factor*math.Log2E), offset)
	return b.Do(Sub, rounded, offset), b.DoBy(ShiftLeft, mantissaBits, rounded)
}

// remainder returns x - sign*k*ln 2.
func (b *Builder) remainder(x, k Value, sign float64) Value {
	return b.Do(NegMulAdd, k, b.Number(sign*ln2Low), b.Do(NegMulAdd, k, b.Number(sign*math.Ln2), x))
}

// expParts returns h, a power of 2, and a small t with exp(x) = h*(2 + 4t).
// The clamp makes h exactly 0 below about 1e-307.
func (b *Builder) expParts(x Value) (h, t Value) {
	x = b.clamp(x, -708.5, 710)
	k, h := b.octaves(x, 1, -1)
	r := b.remainder(x, k, 1)
	p, q := b.tanhParts(r, 0.5)
	return h, b.Do(Div, b.Do(Mul, r, q), b.Do(NegMulAdd, r, q, p))
}

// Exp lowers exp(x).
func Exp(b *Builder, args ...Value) Value {
	h, t := b.expParts(args[0])
	return b.Do(Mul, h, b.Do(MulAdd, t, b.Number(4), b.Number(2)))
}

// Expm1 lowers exp(x) - 1.
func Expm1(b *Builder, args ...Value) Value {
	h, t := b.expParts(args[0])
	half := b.Do(MulAdd, h, b.Do(Add, t, t), b.Do(Sub, h, b.Number(0.5)))
	return b.Do(Add, half, half)
}

// monicParts is [Builder.tanhParts] with tanh(scale*r) = slope*q/p. Its chain is shorter, and it rounds more.
func (b *Builder) monicParts(r Value, scale float64) (p, q, slope Value) {
	s2 := scale * scale
	monic := func(c1, c2 float64) Value {
		return b.Do(MulAdd, b.Do(Mul, r, r), b.Do(MulAdd, r, r, b.Number(c1/c2/s2)), b.Number(1/c2/s2/s2))
	}
	return monic(tanhP1, tanhP2), monic(tanhQ1, tanhQ2), b.Do(Mul, r, b.Number(scale*tanhQ2/tanhP2))
}

// Sigmoid lowers 1/(1 + exp(-x)) with a single division. One small system waits for each operation in
// turn, so the limits and the low part of ln 2 are worked out beside the polynomials, and not before them.
func Sigmoid(b *Builder, args ...Value) Value {
	const reach = 708 // up to which the power is finite
	x, zero, one := args[0], b.Number(0), b.Number(1)
	k, power := b.octaves(x, -1, 0)
	power = b.Do(Mul, power, b.Do(NegMulAdd, k, b.Number(ln2Low), one))
	p, q, slope := b.monicParts(b.Do(MulAdd, k, b.Number(math.Ln2), x), 0.5)
	above := b.Do(MulAdd, slope, q, p)
	value := b.Do(Div, above, b.Do(MulAdd, power, b.Do(NegMulAdd, slope, q, p), above))
	return b.Do(IfLess, b.Number(reach), Abs(b, x), b.Do(IfLess, x, zero, zero, one), value)
}

// Tanh lowers tanh(x) with a single division. It is exactly odd, and never
// exceeds 1.
func Tanh(b *Builder, args ...Value) Value {
	x := b.Do(Min, b.Number(20), Abs(b, args[0]))
	k, h := b.octaves(x, 2, -1)
	p, q, slope := b.monicParts(b.Do(NegMulAdd, k, b.Number(math.Ln2/2), x), 1)
	m, sum := b.Do(Sub, h, b.Number(0.5)), b.Do(MulAdd, slope, q, p)
	return b.withSign(b.Do(Div, b.Do(MulAdd, m, sum, b.Do(Mul, slope, q)), b.Do(MulAdd, m, sum, p)), args[0])
}

// Sinh lowers sinh(x).
func Sinh(b *Builder, args ...Value) Value { return b.oddPart(Expm1, args[0]) }

// Atanh lowers atanh(x).
func Atanh(b *Builder, args ...Value) Value { return b.oddPart(Log1p, args[0]) }

func (b *Builder) oddPart(f Lowering, x Value) Value {
	return b.Do(Mul, b.Do(Sub, f(b, x), f(b, Neg(b, x))), b.Number(0.5))
}

// Cosh lowers cosh(x).
func Cosh(b *Builder, args ...Value) Value {
	return b.Do(Mul, b.Do(Add, Exp(b, args[0]), Exp(b, Neg(b, args[0]))), b.Number(0.5))
}

// Log lowers log(x).
func Log(b *Builder, args ...Value) Value { return b.logPlus(args[0], b.Number(0)) }

// RoughLog2 lowers the line through log2(x) at the powers of 2, which is at most 0.09 below it. That is
// the bits of x read as a number (Mitchell's approximation), so 0 gives -1023, and NaN at least 1024.
func RoughLog2(b *Builder, args ...Value) Value {
	const room = 12 // for the sign and the exponent
	bits := b.Do(Or, b.DoBy(ShiftRight, room, args[0]), b.Number(1<<room))
	return b.Do(Sub, bits, b.Number(1<<room+exponentBias))
}

// RoughLog2Of is [RoughLog2] for one number.
func RoughLog2Of(x, _, _ float64) float64 {
	return float64(math.Float64bits(x))/(1<<mantissaBits) - exponentBias
}

// Log1p lowers log(1 + x), and puts back what the rounding of 1 + x loses.
func Log1p(b *Builder, args ...Value) Value {
	one := b.Number(1)
	u := b.Do(Add, args[0], one)
	return b.logPlus(u, b.Do(Div, b.Do(Sub, args[0], b.Do(Sub, u, one)), u))
}

// logPlus returns log(x) plus a tiny correction. It writes x as 2^e * (1 + f)
// with 1 + f near 1, and uses log(1 + f) = 2 atanh(f/(2 + f)).
func (b *Builder) logPlus(x, correction Value) Value {
	const rescale = 54 // lifts a subnormal number
	zero, smallest, low := b.Number(0), b.Number(0x1p-1022), math.Float64bits(math.Sqrt2/2)
	normal := b.Do(IfLess, x, smallest, b.Do(Mul, x, b.Number(1<<rescale)), x)
	bits := b.Do(IntAdd, normal, b.Bits(math.Float64bits(1)-low))
	bias := b.Do(IfLess, x, smallest, b.Number(roundingShift+exponentBias+rescale), b.Number(roundingShift+exponentBias))
	e := b.Do(Sub, b.Do(Or, b.DoBy(ShiftRight, mantissaBits, bits), b.Number(roundingShift)), bias)
	f := b.Do(Sub, b.Do(IntAdd, b.Do(And, bits, b.Bits(1<<mantissaBits-1)), b.Bits(low)), b.Number(1))
	s := b.Do(Div, f, b.Do(Add, f, b.Number(2)))
	z := b.Do(Mul, s, s)
	rest := b.Do(NegMulAdd, z, b.polynomial(z, series(10, func(k float64) float64 { return 2 / (2*k + 3) })), f)
	small := b.Do(NegMulAdd, s, rest, b.Do(MulAdd, e, b.Number(ln2Low), correction))
	log := b.Do(MulAdd, e, b.Number(math.Ln2), b.Do(Add, f, small))
	outside := b.Do(IfEqual, x, zero, b.Number(math.Inf(-1)), b.Number(math.NaN()))
	return b.Do(IfEqual, x, b.Number(math.Inf(1)), x, b.Do(IfLess, zero, x, log, outside))
}

// Pow lowers x^y. A constant y that is a small multiple of 1/2 needs only
// products and a root.
func Pow(b *Builder, args ...Value) Value {
	x, y := args[0], args[1]
	zero, one := b.Number(0), b.Number(1)
	if n, ok := b.constant(y); ok && math.Abs(n) <= 32 && 2*n == math.Trunc(2*n) {
		return b.smallPower(x, n)
	}
	magnitude := Exp(b, b.Do(Mul, y, Log(b, Abs(b, x))))
	half := b.Do(Mul, y, b.Number(0.5))
	signed := b.Do(IfEqual, half, b.Do(Floor, half), magnitude, Neg(b, magnitude))
	ofNegative := b.Do(IfEqual, y, b.Do(Floor, y), signed, b.Number(math.NaN()))
	return b.Do(IfEqual, y, zero, one, b.Do(IfLess, x, zero, ofNegative, magnitude))
}

func (b *Builder) smallPower(x Value, n float64) Value {
	switch {
	case n < 0:
		return b.Do(Div, b.Number(1), b.smallPower(x, -n))
	case n == 0:
		return b.Number(1)
	case n == 0.5:
		return b.Do(Sqrt, x)
	case n == 1:
		return x
	case math.Mod(n, 2) == 0:
		return Square(b, b.smallPower(x, n/2))
	case n == math.Trunc(n):
		return b.Do(Mul, x, b.smallPower(x, n-1))
	}
	return b.Do(Mul, b.Do(Sqrt, x), b.smallPower(x, n-0.5))
}

// Below this magnitude the recurrence of exprel cancels, and its series is short.
const exprelSeriesLimit = 2

func exprelSeries(n float64) []float64 {
	return series(26, func(k float64) float64 { return 1 / (factorial(k) * (n + k + 1)) })
}

// Exprel lowers the integral of s^n exp(s*x) over s from 0 to 1, for a small
// constant n. For n = 0 that is (exp(x) - 1)/x; each is the slope of the one before.
func Exprel(b *Builder, args ...Value) Value {
	x := args[0]
	n, _ := b.constant(args[1])
	value := b.Do(Div, Expm1(b, x), x)
	if n == 0 {
		return b.Do(IfEqual, x, b.Number(0), b.Number(1), value)
	}
	for k := 1.0; k <= n; k++ {
		value = b.Do(Div, b.Do(NegMulAdd, b.Number(k), value, Exp(b, x)), x)
	}
	return b.Do(IfLess, Abs(b, x), b.Number(exprelSeriesLimit), b.polynomial(x, exprelSeries(n)), value)
}

// ExprelOf is [Exprel] for one number.
func ExprelOf(x, n, _ float64) float64 {
	if math.Abs(x) < exprelSeriesLimit {
		sum, power := 0.0, 1.0
		for _, coefficient := range exprelSeries(n) {
			sum, power = sum+coefficient*power, power*x
		}
		return sum
	}
	value := math.Expm1(x) / x
	for k := 1.0; k <= n; k++ {
		value = (math.Exp(x) - k*value) / x
	}
	return value
}
