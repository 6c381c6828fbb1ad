package simd

import "math"

// halfPi is pi/2 as a sum of three float64.
var halfPi = [3]float64{math.Pi / 2, 6.123233995736766e-17, -1.4973849048591698e-33}

// turned returns sin(x + quarters*pi/2). From 1e15 on, where neighbouring
// numbers are an eighth of a radian apart, it gives NaN.
func (b *Builder) turned(x Value, quarters uint64) Value {
	r := b.Do(IfLess, Abs(b, x), b.Number(1e15), x, b.Number(math.NaN()))
	rounded := b.Do(MulAdd, r, b.Number(2/math.Pi), b.Number(roundingShift))
	k := b.Do(Sub, rounded, b.Number(roundingShift))
	for _, part := range halfPi {
		r = b.Do(NegMulAdd, k, b.Number(part), r)
	}
	z := b.Do(Mul, r, r)
	sin := b.Do(MulAdd, b.Do(Mul, r, z), b.polynomial(z, series(8, func(k float64) float64 { return -math.Pow(-1, k) / factorial(2*k+3) })), r)
	cos := b.polynomial(z, series(9, func(k float64) float64 { return math.Pow(-1, k) / factorial(2*k) }))
	// The quadrant's two bits move to the sign and to the top of the exponent.
	quadrant := b.DoBy(ShiftLeft, 62, b.Do(IntAdd, rounded, b.Bits(quarters)))
	return b.Do(Xor, b.Do(IfEqual, quadrant, b.Number(0), sin, cos), b.Do(And, quadrant, b.Bits(signBit)))
}

// Sin lowers sin(x).
func Sin(b *Builder, args ...Value) Value { return b.turned(args[0], 0) }

// Cos lowers cos(x).
func Cos(b *Builder, args ...Value) Value { return b.turned(args[0], 1) }

// Tan lowers tan(x).
func Tan(b *Builder, args ...Value) Value { return b.Do(Div, Sin(b, args...), Cos(b, args...)) }

// atanTerms is the Chebyshev fit of (atan(y)/y - 1)/y² in y², for |y| <= tan(pi/8).
var atanTerms = []float64{
	-0.3333333333333333, 0.19999999999995438, -0.14285714284649173, 0.11111111013860688, -0.0909090452147169, 0.07692181876036845,
	-0.06664492945806264, 0.05857988350245762, -0.05084610357631765, 0.03920743321261196, -0.019147248964611768,
}

// Atan lowers atan(x), as a small angle from the nearest of 0, pi/4 and pi/2.
func Atan(b *Builder, args ...Value) Value {
	x, one := Abs(b, args[0]), b.Number(1)
	pick := func(low, middle, high Value) Value {
		return b.Do(IfLess, b.Number(math.Sqrt2+1), x, high, b.Do(IfLess, b.Number(math.Sqrt2-1), x, middle, low))
	}
	y := b.Do(Div, pick(x, b.Do(Sub, x, one), b.Number(-1)), pick(one, b.Do(Add, x, one), x))
	z, share := b.Do(Mul, y, y), pick(b.Number(0), b.Number(0.5), one)
	rest := b.Do(MulAdd, b.Do(Mul, y, z), b.polynomial(z, atanTerms), b.Do(Mul, share, b.Number(halfPi[1])))
	return b.withSign(b.Do(MulAdd, share, b.Number(halfPi[0]), b.Do(Add, y, rest)), args[0])
}
