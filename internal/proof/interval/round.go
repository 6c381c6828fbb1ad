package interval

import "math"

// Directed rounding. Each operation is done to nearest, the sign of its error is found exactly, and the result moves
// one float outward only if it has to. The float64 conversions stop the compiler from fusing operations.

// safe is a size above which the error of a product is itself a float, so that FMA finds it exactly.
const safe = 0x1p-960

var inf = math.Inf(1)

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// lower returns x if n is 0, and the float before x if n is 1 and x is not 0. It has no branch to mispredict.
func lower(x float64, n int64) float64 {
	b := int64(math.Float64bits(x))
	return math.Float64frombits(uint64(b - (b>>63|1)*n))
}

// addDown rounds a + b down. One of the two differences is exact, and the other cannot round past its operand.
func addDown(a, b float64) float64 {
	s := a + b
	return lower(s, bit(s-a > b)|bit(s-b > a))
}

func addUp(a, b float64) float64 { return -addDown(-a, -b) }

// mulDown rounds a * b down, taking 0 * Inf as 0.
func mulDown(a, b float64) float64 {
	p := float64(a * b)
	if math.Abs(p) > safe {
		return lower(p, bit(math.FMA(a, b, -p) < 0))
	}
	if a == 0 || b == 0 {
		return 0
	}
	return below(p, (a > 0) == (b > 0))
}

func mulUp(a, b float64) float64 { return -mulDown(-a, b) }

// divDown rounds a / b down, for b >= 0 and not both infinite, taking 0 / 0 as 0.
func divDown(a, b float64) float64 {
	if a == 0 || b == inf {
		return 0
	}
	q := a / math.Abs(b)
	if math.Abs(a) > safe && math.Abs(q) > safe {
		return lower(q, bit(math.FMA(q, b, -a) > 0))
	}
	return below(q, a > 0)
}

func divUp(a, b float64) float64 { return -divDown(-a, b) }

// below bounds a result of known sign whose rounding error may have underflowed.
func below(x float64, positive bool) float64 {
	if x == 0 && positive {
		return 0
	}
	return math.Nextafter(x, -inf)
}

// sqrtOf encloses the square root of a >= 0.
func sqrtOf(a float64) (lo, hi float64) {
	r := math.Sqrt(a)
	switch {
	case a == 0:
		return 0, 0
	case a < safe:
		return lower(r, 1), -lower(-r, 1)
	}
	e := math.FMA(r, r, -a)
	return lower(r, bit(e > 0)), -lower(-r, bit(e < 0))
}
