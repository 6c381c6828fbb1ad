package simd

import (
	"math"
	"math/bits"
)

// words is 64-bit arithmetic, on numbers or on vectors.
type words[T any] struct {
	constant func(uint64) T
	add, xor func(a, b T) T
	rotate   func(a T, by int) T
}

// threefry is Threefry-2x64 with 13 rounds (Salmon, Moraes, Dror and Shaw,
// 2011), with the second words of key and counter 0. It needs no multiplication,
// which vector units lack at this width.
func (w words[T]) threefry(key, counter T) (x, y T) {
	keys := [3]T{key, w.constant(0), w.xor(key, w.constant(0x1BD11BDAA9FC1A22))}
	x, y = w.add(counter, key), keys[1]
	for round := range 13 {
		x = w.add(x, y)
		y = w.xor(w.rotate(y, [8]int{16, 42, 12, 31, 16, 32, 24, 21}[round%8]), x)
		if n := (round + 1) / 4; round%4 == 3 {
			x, y = w.add(x, keys[n%3]), w.add(w.add(y, keys[(n+1)%3]), w.constant(uint64(n)))
		}
	}
	return x, y
}

// belowOne moves the numbers from 1 up to 2 to lie strictly between 0 and 1.
const belowOne = 1 - 0x1p-53

func (b *Builder) uniformPair(key, counter Value) (u, v Value) {
	x, y := words[Value]{
		constant: b.Bits,
		add:      func(x, y Value) Value { return b.Do(IntAdd, x, y) },
		xor:      func(x, y Value) Value { return b.Do(Xor, x, y) },
		rotate:   func(x Value, by int) Value { return b.Do(Or, b.DoBy(ShiftLeft, by, x), b.DoBy(ShiftRight, 64-by, x)) },
	}.threefry(key, counter)
	unit := func(x Value) Value {
		return b.Do(Sub, b.Do(Or, b.DoBy(ShiftRight, 64-mantissaBits, x), b.Number(1)), b.Number(belowOne))
	}
	return unit(x), unit(y)
}

var integers = words[uint64]{
	constant: func(x uint64) uint64 { return x },
	add:      func(x, y uint64) uint64 { return x + y },
	xor:      func(x, y uint64) uint64 { return x ^ y },
	rotate:   bits.RotateLeft64,
}

func uniformPairOf(key, counter float64) (u, v float64) {
	x, y := integers.threefry(math.Float64bits(key), math.Float64bits(counter))
	unit := func(x uint64) float64 {
		return math.Float64frombits(x>>(64-mantissaBits)|math.Float64bits(1)) - belowOne
	}
	return unit(x), unit(y)
}

// Uniform lowers a number in (0, 1) that is fixed by a key and a counter.
func Uniform(b *Builder, args ...Value) Value {
	u, _ := b.uniformPair(args[0], args[1])
	return u
}

// UniformOf is [Uniform] for one number.
func UniformOf(key, counter, _ float64) float64 {
	u, _ := uniformPairOf(key, counter)
	return u
}

// Normal lowers a standard normal number that is fixed by a key and a counter,
// by the Box-Muller transform. Its angle covers only the half turn about 0, which gives the
// same distribution and needs no reduction.
func Normal(b *Builder, args ...Value) Value {
	u, v := b.uniformPair(args[0], args[1])
	angle := b.Do(Mul, b.Do(Sub, v, b.Number(0.5)), b.Number(math.Pi))
	sine := b.Do(Mul, angle, b.polynomial(b.Do(Mul, angle, angle), series(11, func(k float64) float64 { return math.Pow(-1, k) / factorial(2*k+1) })))
	return b.Do(Mul, b.Do(Sqrt, b.Do(Mul, Log(b, u), b.Number(-2))), sine)
}

// NormalOf is [Normal] for one number.
func NormalOf(key, counter, _ float64) float64 {
	u, v := uniformPairOf(key, counter)
	return math.Sqrt(-2*math.Log(u)) * math.Sin(math.Pi*(v-0.5))
}
