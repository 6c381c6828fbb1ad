package simd

import "math"

const signBit = 1 << 63

// Primitive is the lowering of a function that is one operation.
func Primitive(op Op) Lowering {
	return func(b *Builder, args ...Value) Value { return b.Do(op, args...) }
}

// Comparison is the lowering of a comparison to 1 or 0.
func Comparison(op Op) Lowering {
	return func(b *Builder, args ...Value) Value { return b.Do(op, args[0], args[1], b.Number(1), b.Number(0)) }
}

// Unequal lowers a != b.
func Unequal(b *Builder, args ...Value) Value {
	return b.Do(IfEqual, args[0], args[1], b.Number(0), b.Number(1))
}

// If lowers if(c, x, y). Where c is a comparison, that picks x or y itself.
func If(b *Builder, args ...Value) Value {
	var result Value
	for i := range max(len(args[0]), len(args[1]), len(args[2])) {
		one := func(v Value) Value { return Value{v[i%len(v)]} }
		result = append(result, b.choose(one(args[0]), one(args[1]), one(args[2]), 3)...)
	}
	return result
}

func (b *Builder) choose(condition, x, y Value, depth int) Value {
	if constant, ok := b.constant(condition); ok && constant != 0 {
		return x
	} else if ok {
		return y
	}
	s := b.statements[condition[0]]
	arg := func(i int) Value { return Value{s.args[i]} }
	if s.op.Arity() == 4 && depth > 0 && (b.statements[s.args[2]].op == Const || b.statements[s.args[3]].op == Const) {
		return b.Do(s.op, arg(0), arg(1), b.choose(arg(2), x, y, depth-1), b.choose(arg(3), x, y, depth-1))
	}
	return b.Do(IfEqual, condition, b.Number(0), y, x)
}

// Neg lowers -x.
func Neg(b *Builder, args ...Value) Value { return b.Do(Xor, args[0], b.Bits(signBit)) }

// Abs lowers |x|.
func Abs(b *Builder, args ...Value) Value { return b.Do(And, args[0], b.Bits(signBit-1)) }

// Square lowers x*x.
func Square(b *Builder, args ...Value) Value { return b.Do(Mul, args[0], args[0]) }

// Least lowers min(x, y), which is NaN if either is.
func Least(b *Builder, args ...Value) Value { return b.extreme(Min, args[0], args[1]) }

// Greatest lowers max(x, y), which is NaN if either is.
func Greatest(b *Builder, args ...Value) Value { return b.extreme(Max, args[0], args[1]) }

func (b *Builder) extreme(op Op, x, y Value) Value {
	if _, ok := b.constant(y); ok {
		x, y = y, x
	}
	if constant, ok := b.constant(x); ok && !math.IsNaN(constant) {
		return b.Do(op, x, y)
	}
	return b.Do(IfEqual, x, x, b.Do(op, x, y), x)
}

// clamp keeps x between two numbers, and NaN as it is.
func (b *Builder) clamp(x Value, low, high float64) Value {
	return b.Do(Min, b.Number(high), b.Do(Max, b.Number(low), x))
}

// withSign gives a value that is not negative the sign of x.
func (b *Builder) withSign(magnitude, x Value) Value {
	return b.Do(Or, magnitude, b.Do(And, x, b.Bits(signBit)))
}

// roundingShift, added to a number, leaves the nearest integer in the low bits.
const roundingShift = 0x1.8p52

// Integers turns whole numbers into the offsets of a Gather, kept from 0 to last.
func (b *Builder) Integers(x Value, last int) Value {
	x = b.Do(IfLess, b.Number(0), x, b.Do(Min, x, b.Number(float64(last))), b.Number(0))
	return b.Do(Xor, b.Do(Add, x, b.Number(roundingShift)), b.Number(roundingShift))
}

// polynomial sums coefficients[i] * x^i by Estrin's scheme, whose chains are
// short. The first term comes last, so that it hides the others' rounding.
func (b *Builder) polynomial(x Value, coefficients []float64) Value {
	terms := make([]Value, len(coefficients)-1)
	for i := range terms {
		terms[i] = b.Number(coefficients[i+1])
	}
	for power := x; len(terms) > 1; power = b.Do(Mul, power, power) {
		var pairs []Value
		for ; len(terms) > 1; terms = terms[2:] {
			pairs = append(pairs, b.Do(MulAdd, power, terms[1], terms[0]))
		}
		terms = append(pairs, terms...)
	}
	return b.Do(MulAdd, x, terms[0], b.Number(coefficients[0]))
}

// series lists the first coefficients of a power series.
func series(count int, coefficient func(k float64) float64) []float64 {
	coefficients := make([]float64, count)
	for k := range coefficients {
		coefficients[k] = coefficient(float64(k))
	}
	return coefficients
}

func factorial(n float64) float64 { return math.Gamma(n + 1) }
