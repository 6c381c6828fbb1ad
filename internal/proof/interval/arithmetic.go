package interval

// Neg returns -x.
func Neg(x Interval) Interval { return Interval{-x.Hi, -x.Lo, x.Flaws} }

// Add returns x + y.
func Add(x, y Interval) Interval {
	return Interval{addDown(x.Lo, y.Lo), -addDown(-x.Hi, -y.Hi), x.Flaws | y.Flaws}
}

// Sub returns x - y.
func Sub(x, y Interval) Interval {
	return Interval{addDown(x.Lo, -y.Hi), -addDown(-x.Hi, y.Lo), x.Flaws | y.Flaws}
}

// Mul returns x * y.
func Mul(x, y Interval) Interval {
	f := x.Flaws | y.Flaws
	switch {
	case x.IsEmpty() || y.IsEmpty():
		return Empty()
	case x.Lo >= 0:
	case x.Hi <= 0:
		x, y = Neg(x), Neg(y)
	case y.Lo >= 0:
		x, y = y, x
	case y.Hi <= 0:
		x, y = Neg(y), Neg(x)
	default:
		return Interval{min(mulDown(x.Lo, y.Hi), mulDown(x.Hi, y.Lo)), max(mulUp(x.Lo, y.Lo), mulUp(x.Hi, y.Hi)), f}
	}
	// Now x >= 0.
	forLo, forHi := x.Lo, x.Hi
	if y.Lo < 0 {
		forLo = x.Hi
	}
	if y.Hi < 0 {
		forHi = x.Lo
	}
	return Interval{mulDown(forLo, y.Lo), mulUp(forHi, y.Hi), f}
}

// Scale returns c * x for a finite c.
func Scale(c float64, x Interval) Interval { return Mul(New(c, c), x) }

// Div returns x / y, which has a Gap if y contains 0.
func Div(x, y Interval) Interval {
	f := x.Flaws | y.Flaws
	if y.Contains(0) {
		f |= Gap
	}
	switch {
	case x.IsEmpty() || y.IsEmpty() || y.Lo == 0 && y.Hi == 0:
		return Empty()
	case x.Lo == 0 && x.Hi == 0:
		return Interval{0, 0, f}
	case y.Lo < 0 && y.Hi > 0:
		return Interval{-inf, inf, f}
	case y.Hi <= 0:
		x, y = Neg(x), Neg(y)
	}
	// Now y >= 0.
	forLo, forHi := y.Hi, y.Lo
	if x.Lo < 0 {
		forLo = y.Lo
	}
	if x.Hi < 0 {
		forHi = y.Hi
	}
	return Interval{divDown(x.Lo, forLo), divUp(x.Hi, forHi), f}
}

// Square returns x^2, which is never negative.
func Square(x Interval) Interval {
	if x.IsEmpty() {
		return x
	}
	lo, hi := x.Mig(), x.Mag()
	return Interval{mulDown(lo, lo), mulUp(hi, hi), x.Flaws}
}

// Sqrt returns the square root of x.
func Sqrt(x Interval) Interval {
	x = within(x, 0, inf)
	if x.IsEmpty() {
		return x
	}
	if x.Lo == 0 {
		x.Flaws |= Kink
	}
	lo, _ := sqrtOf(x.Lo)
	_, hi := sqrtOf(x.Hi)
	return Interval{lo, hi, x.Flaws}
}

// within cuts x down to a function's closed domain, and records a Gap if that loses anything.
func within(x Interval, lo, hi float64) Interval {
	if x.Lo >= lo && x.Hi <= hi {
		return x
	}
	return Intersect(x, Interval{lo, hi, Gap})
}

// PowInt returns x^n, with 0^0 = 1.
func PowInt(x Interval, n int) Interval {
	switch {
	case x.IsEmpty():
		return x
	case n < 0:
		return PowInt(Div(New(1, 1), x), -n)
	case n%2 == 0:
		return Interval{power(x.Mig(), n).Lo, power(x.Mag(), n).Hi, x.Flaws}
	}
	return Interval{power(x.Lo, n).Lo, power(x.Hi, n).Hi, x.Flaws}
}

// power encloses a^n for n >= 0 by repeated squaring.
func power(a float64, n int) Interval {
	result := New(1, 1)
	for base := Point(a); n > 0; n, base = n/2, Square(base) {
		if n%2 == 1 {
			result = Mul(result, base)
		}
	}
	return result
}
