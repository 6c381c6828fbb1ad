package interval

import "math"

// Abs returns |x|.
func Abs(x Interval) Interval {
	if x.Lo < 0 && x.Hi > 0 {
		x.Flaws |= Kink
	}
	return Interval{x.Mig(), x.Mag(), x.Flaws}
}

// Min returns the smaller of x and y.
func Min(x, y Interval) Interval {
	switch {
	case x.Hi <= y.Lo:
		return x.With(y.Flaws & Gap)
	case y.Hi <= x.Lo:
		return y.With(x.Flaws & Gap)
	}
	return Interval{min(x.Lo, y.Lo), min(x.Hi, y.Hi), x.Flaws | y.Flaws | Kink}
}

// Max returns the larger of x and y.
func Max(x, y Interval) Interval { return Neg(Min(Neg(x), Neg(y))) }

// Floor returns the largest whole number that is at most x.
func Floor(x Interval) Interval {
	lo, hi := math.Floor(x.Lo), math.Floor(x.Hi)
	if lo == hi {
		return Interval{lo, hi, x.Flaws & Gap}
	}
	return Interval{lo, hi, x.Flaws | Jump}
}

// truth is the value of a comparison of x with y that is known to hold always, never, or neither.
func truth(x, y Interval, always, never bool) Interval {
	gap := (x.Flaws | y.Flaws) & Gap
	switch {
	case x.IsEmpty() || y.IsEmpty():
		return Empty()
	case always:
		return Interval{1, 1, gap}
	case never:
		return Interval{0, 0, gap}
	}
	return Interval{0, 1, gap | Jump}
}

// Less returns 1 where x < y, and 0 elsewhere.
func Less(x, y Interval) Interval { return truth(x, y, x.Hi < y.Lo, x.Lo >= y.Hi) }

// LessEqual returns 1 where x <= y, and 0 elsewhere.
func LessEqual(x, y Interval) Interval { return truth(x, y, x.Hi <= y.Lo, x.Lo > y.Hi) }

// Equal returns 1 where x = y, and 0 elsewhere.
func Equal(x, y Interval) Interval {
	return truth(x, y, x.Hi == y.Lo && x.Lo == y.Hi, x.Hi < y.Lo || x.Lo > y.Hi)
}

// NotEqual returns 0 where x = y, and 1 elsewhere.
func NotEqual(x, y Interval) Interval { return Sub(New(1, 1), Equal(x, y)) }

// If returns a where c is not 0, and b elsewhere. A branch that is never taken adds no flaws.
func If(c, a, b Interval) Interval {
	switch {
	case c.IsEmpty():
		return c
	case !c.Contains(0):
		return a.With(c.Flaws & Gap)
	case c.Lo == c.Hi:
		return b.With(c.Flaws & Gap)
	}
	return Hull(a, b).With(c.Flaws | Jump)
}
