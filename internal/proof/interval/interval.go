// Package interval is interval arithmetic that rounds outward.
//
// The result of an operation contains its exact real value at every point of its arguments where it is defined, and
// its Flaws say whether it may be undefined, discontinuous or not differentiable there. Arithmetic that is exact in
// float64 stays exact. The package relies on IEEE 754 for + - * / sqrt and FMA, and on nothing else in package math
// that rounds: elementary functions are its own series, with the error bounds derived in series.go.
package interval

import "math"

// Flaws are the ways in which a function may fail to be smooth on a box.
type Flaws uint8

// A flaw that is absent is proven absent. One that is present may be an overestimate.
const (
	Kink Flaws = 1 << iota // may not be differentiable
	Jump                   // may not be continuous
	Gap                    // may be undefined: a pole, or outside a domain
)

// Interval is the set of reals from Lo to Hi. An infinite end means unbounded, and NaN ends mean empty.
type Interval struct {
	Lo, Hi float64
	Flaws  Flaws
}

// New returns [lo, hi].
func New(lo, hi float64) Interval { return Interval{Lo: lo, Hi: hi} }

// Point returns the interval that holds x alone. An infinity stands for all that lies past the largest float.
func Point(x float64) Interval {
	switch {
	case x-x == 0:
		return Interval{Lo: x, Hi: x}
	case x > 0:
		return New(math.MaxFloat64, inf)
	case x < 0:
		return New(-inf, -math.MaxFloat64)
	}
	return Empty()
}

// Entire returns the whole real line.
func Entire() Interval { return New(-inf, inf) }

// Empty returns the value of a function that is defined nowhere on its arguments.
func Empty() Interval { return Interval{math.NaN(), math.NaN(), Gap} }

// Unknown returns a true enclosure of any function at all.
func Unknown() Interval { return Interval{-inf, inf, Kink | Jump | Gap} }

// IsEmpty reports whether x holds no number.
func (x Interval) IsEmpty() bool { return math.IsNaN(x.Lo) }

// Is reports whether x is exactly v, and defined throughout.
func (x Interval) Is(v float64) bool { return x.Lo == v && x.Hi == v && x.Defined() }

// Contains reports whether v lies in x.
func (x Interval) Contains(v float64) bool { return x.Lo <= v && v <= x.Hi }

// Defined reports whether the function that gave x is proven defined on all of its box.
func (x Interval) Defined() bool { return x.Flaws&Gap == 0 }

// Continuous reports whether the function that gave x is proven defined and continuous on its box.
func (x Interval) Continuous() bool { return x.Flaws&(Gap|Jump) == 0 }

// Bounded reports whether x is not empty and has finite ends.
func (x Interval) Bounded() bool { return x.Lo > -inf && x.Hi < inf }

// Mid returns a float near the middle of a bounded x, and within it.
func (x Interval) Mid() float64 { return min(max(x.Lo/2+x.Hi/2, x.Lo), x.Hi) }

// Width returns Hi - Lo, rounded to nearest.
func (x Interval) Width() float64 { return x.Hi - x.Lo }

// Mag returns the largest absolute value in x.
func (x Interval) Mag() float64 { return max(-x.Lo, x.Hi) }

// Mig returns the smallest absolute value in x.
func (x Interval) Mig() float64 { return max(x.Lo, -x.Hi, 0) }

// With returns x with more flaws.
func (x Interval) With(f Flaws) Interval { return Interval{x.Lo, x.Hi, x.Flaws | f} }

// Hull returns the smallest interval that contains x and y.
func Hull(x, y Interval) Interval {
	switch {
	case x.IsEmpty():
		return y.With(x.Flaws)
	case y.IsEmpty():
		return x.With(y.Flaws)
	}
	return Interval{min(x.Lo, y.Lo), max(x.Hi, y.Hi), x.Flaws | y.Flaws}
}

// Intersect returns the numbers in both x and y.
func Intersect(x, y Interval) Interval {
	lo, hi := max(x.Lo, y.Lo), min(x.Hi, y.Hi)
	if lo <= hi {
		return Interval{lo, hi, x.Flaws | y.Flaws}
	}
	return Empty()
}

// Ball returns a centre and a radius that cover a bounded x.
func (x Interval) Ball() (centre, radius float64) {
	centre = x.Mid()
	return centre, max(addUp(x.Hi, -centre), addUp(centre, -x.Lo))
}
