package interval

import "math"

// rising returns the range over x of an increasing function, given its enclosure at a point and its limits.
func rising(x Interval, at func(float64) Interval, least, most float64) Interval {
	if x.IsEmpty() {
		return x
	}
	y := at(x.Lo)
	if x.Hi != x.Lo {
		y.Hi = at(x.Hi).Hi
	}
	return Interval{max(y.Lo, least), min(y.Hi, most), x.Flaws}
}

// approximated encloses a function of series.go that is exact at one argument, and crosses that value there.
func approximated(f func(float64) float64, x, exactAt, exact float64) Interval {
	if x == exactAt {
		return New(exact, exact)
	}
	y := around(f(x), slack)
	if x > exactAt {
		y.Lo = max(y.Lo, exact)
	} else {
		y.Hi = min(y.Hi, exact)
	}
	return y
}

// odd encloses an odd function of series.go, given for x >= 0.
func odd(f func(float64) float64, x float64) Interval {
	if x < 0 {
		return Neg(approximated(f, -x, 0, 0))
	}
	return approximated(f, x, 0, 0)
}

// inside is within for an open domain.
func inside(x Interval, lo, hi float64) Interval {
	switch {
	case x.Hi <= lo || x.Lo >= hi:
		return Empty()
	case x.Lo <= lo || x.Hi >= hi && hi < inf:
		return Intersect(x, Interval{lo, hi, Gap})
	}
	return x
}

// Exp returns e^x.
func Exp(x Interval) Interval {
	return rising(x, func(v float64) Interval { return approximated(exp, v, 0, 1) }, 0, inf)
}

// Expm1 returns e^x - 1.
func Expm1(x Interval) Interval {
	return rising(x, func(v float64) Interval { return approximated(expm1, v, 0, 0) }, -1, inf)
}

// Log returns the natural logarithm of x.
func Log(x Interval) Interval { return logarithm(log, x, 0) }

// Log1p returns log(1 + x).
func Log1p(x Interval) Interval { return logarithm(log1p, x, -1) }

func logarithm(f func(float64) float64, x Interval, pole float64) Interval {
	return rising(inside(x, pole, inf), func(v float64) Interval {
		if v == pole {
			return Entire()
		}
		return approximated(f, v, pole+1, 0)
	}, -inf, inf)
}

// Sigmoid returns 1 / (1 + e^-x).
func Sigmoid(x Interval) Interval {
	return rising(x, func(v float64) Interval { return approximated(sigmoid, v, 0, 0.5) }, 0, 1)
}

// Tanh returns the hyperbolic tangent of x.
func Tanh(x Interval) Interval {
	return rising(x, func(v float64) Interval { return odd(tanh, v) }, -1, 1)
}

// Sinh returns the hyperbolic sine of x.
func Sinh(x Interval) Interval {
	return rising(x, func(v float64) Interval { return odd(sinh, v) }, -inf, inf)
}

// Cosh returns the hyperbolic cosine of x.
func Cosh(x Interval) Interval {
	size := Interval{x.Mig(), x.Mag(), x.Flaws}
	return rising(size, func(v float64) Interval { return approximated(cosh, v, 0, 1) }, 1, inf)
}

// Atanh returns the inverse hyperbolic tangent of x.
func Atanh(x Interval) Interval {
	return rising(inside(x, -1, 1), func(v float64) Interval {
		if math.Abs(v) == 1 {
			return Entire()
		}
		return odd(atanh, v)
	}, -inf, inf)
}

// Atan returns the inverse tangent of x.
func Atan(x Interval) Interval {
	return rising(x, func(v float64) Interval { return odd(atan, v) }, -inf, inf)
}

// Erf returns the error function of x.
func Erf(x Interval) Interval { return rising(x, erfAt, -1, 1) }

// Erfc returns 1 - erf(x), with a small relative error for large x too.
func Erfc(x Interval) Interval {
	return rising(Neg(x), func(v float64) Interval { return erfcAt(-v) }, 0, 2)
}

// BesselJ returns the Bessel function of the first kind, of a whole order n. Neither it nor its slope exceeds 1 in size.
func BesselJ(n, x Interval) Interval {
	const largest = 1000 // the work grows with the order and the argument
	whole := Interval{-1, 1, x.Flaws | n.Flaws}
	switch {
	case x.IsEmpty():
		return x
	case n.Lo != n.Hi || n.Lo != math.Floor(n.Lo) || n.Mag() > largest:
		return Unknown()
	case x.Mag() > largest:
		return whole
	}
	centre, radius := x.Ball()
	return Intersect(Add(besselJAt(n.Lo, centre), New(-radius, radius)), whole)
}

// Exprel returns the integral from 0 to 1 of s^n e^(s x) ds, for a whole n from 0 to 100.
// With n = 0 it is (e^x - 1) / x, continued through 0.
func Exprel(x, n Interval) Interval {
	if n.Lo != n.Hi || n.Lo != math.Floor(n.Lo) || n.Lo < 0 || n.Lo > 100 {
		return Unknown()
	}
	return rising(x, func(v float64) Interval {
		if v == -inf {
			return Interval{}
		}
		return exprelAt(v, n.Lo)
	}, 0, inf).With(n.Flaws)
}

// Sin returns the sine of x.
func Sin(x Interval) Interval { return wave(x, 0) }

// Cos returns the cosine of x.
func Cos(x Interval) Interval { return wave(x, 1) }

// quarterTurns returns the first and last k for which k pi/2 may lie in x, if x is short of a full turn.
func quarterTurns(x Interval) (first, last int64, ok bool) {
	if x.Mag() > maxAngle || x.Width() > 7 {
		return 0, 0, false
	}
	q := Mul(x, around(2/math.Pi, 4*unit))
	return int64(math.Ceil(q.Lo)), int64(math.Floor(q.Hi)), true
}

// wave returns sin(x + quarters * pi/2).
func wave(x Interval, quarters int64) Interval {
	if x.IsEmpty() {
		return x
	}
	whole := Interval{-1, 1, x.Flaws}
	first, last, ok := quarterTurns(x)
	if !ok {
		return whole
	}
	y := Hull(sinShifted(x.Lo, quarters), sinShifted(x.Hi, quarters))
	for k := first; k <= last; k++ {
		switch (k + quarters) & 3 {
		case 1:
			y.Hi = 1
		case 3:
			y.Lo = -1
		}
	}
	return Intersect(y, whole)
}

// Tan returns the tangent of x, which has a Gap if x may hold a pole.
func Tan(x Interval) Interval { return Hull(TanPieces(x)) }

// TanPieces returns two intervals that hold the tangent of x between them: one for each side of a pole.
func TanPieces(x Interval) (left, right Interval) {
	if x.IsEmpty() {
		return x, x
	}
	first, last, ok := quarterTurns(x)
	if !ok || last >= (first|1)+2 {
		return Unknown(), Unknown()
	}
	lo := Div(sinShifted(x.Lo, 0), sinShifted(x.Lo, 1))
	hi := Div(sinShifted(x.Hi, 0), sinShifted(x.Hi, 1))
	f := x.Flaws | lo.Flaws | hi.Flaws
	if first|1 <= last {
		return Interval{lo.Lo, inf, f | Gap}, Interval{-inf, hi.Hi, f | Gap}
	}
	y := Interval{lo.Lo, hi.Hi, f}
	return y, y
}

// Pow returns x^y. A negative x is defined for whole y only.
func Pow(x, y Interval) Interval {
	switch {
	case x.IsEmpty() || y.IsEmpty():
		return Empty()
	case y.Lo == y.Hi && y.Lo == math.Floor(y.Lo) && math.Abs(y.Lo) < 1<<30:
		return PowInt(x, int(y.Lo)).With(y.Flaws)
	case x.Lo < 0 && math.Floor(y.Hi) >= y.Lo:
		return Unknown()
	}
	x = within(x, 0, inf)
	if x.Lo == 0 && y.Lo > 0 { // continuous at 0, where the logarithm is not
		hi := 0.0
		if x.Hi > 0 {
			hi = Exp(Mul(y, Log(New(min(x.Hi, 1), x.Hi)))).Hi
		}
		return Interval{0, hi, x.Flaws | y.Flaws | Kink}
	}
	if x.Hi == 0 && y.Hi >= 0 {
		return Unknown()
	}
	result := Exp(Mul(y, Log(x)))
	if x.Lo == 0 && y.Contains(0) {
		result.Lo = 0
	}
	return result
}
