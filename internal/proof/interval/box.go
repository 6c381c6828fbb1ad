package interval

import "slices"

// Box is an interval in each coordinate.
type Box []Interval

// Between returns the box with corners lo and hi.
func Between(lo, hi []float64) Box {
	b := make(Box, len(lo))
	for i := range b {
		b[i] = New(lo[i], hi[i])
	}
	return b
}

// At returns the box that holds x alone.
func At(x []float64) Box { return Between(x, x) }

// Corners returns the lower and upper ends of b.
func (b Box) Corners() (lo, hi []float64) {
	for _, x := range b {
		lo, hi = append(lo, x.Lo), append(hi, x.Hi)
	}
	return lo, hi
}

// Mid returns the middle of a bounded box.
func (b Box) Mid() []float64 {
	m := make([]float64, len(b))
	for i, x := range b {
		m[i] = x.Mid()
	}
	return m
}

// Flaws returns the flaws of all coordinates together.
func (b Box) Flaws() Flaws {
	var f Flaws
	for _, x := range b {
		f |= x.Flaws
	}
	return f
}

// Range returns the hull of all coordinates, of which there is at least one.
func (b Box) Range() Interval {
	all := b[0]
	for _, x := range b[1:] {
		all = Hull(all, x)
	}
	return all
}

// Bounded reports whether every coordinate is bounded and defined.
func (b Box) Bounded() bool {
	return !slices.ContainsFunc(b, func(x Interval) bool { return !x.Bounded() || !x.Defined() })
}

// Continuous reports whether the functions that gave b are proven defined and continuous.
func (b Box) Continuous() bool { return b.Flaws()&(Gap|Jump) == 0 }

// IsZero reports whether every coordinate is exactly 0.
func (b Box) IsZero() bool { return !slices.ContainsFunc(b, func(x Interval) bool { return !x.Is(0) }) }

// ExcludesZero reports whether the origin lies outside b.
func (b Box) ExcludesZero() bool {
	return slices.ContainsFunc(b, func(x Interval) bool { return !x.Contains(0) })
}

// Contains reports whether the point x lies in b.
func (b Box) Contains(x []float64) bool { return slices.EqualFunc(b, x[:len(b)], Interval.Contains) }

// Encloses reports whether c lies in b.
func (b Box) Encloses(c Box) bool {
	return slices.EqualFunc(b, c[:len(b)], func(x, y Interval) bool { return x.Contains(y.Lo) && x.Contains(y.Hi) })
}

// Meets reports whether b and c share a point.
func (b Box) Meets(c Box) bool {
	return slices.EqualFunc(b, c[:len(b)], func(x, y Interval) bool { return !(x.Hi < y.Lo || y.Hi < x.Lo) })
}

// Hull returns the smallest box that holds b and c.
func (b Box) Hull(c Box) Box {
	h := make(Box, len(b))
	for i := range b {
		h[i] = New(min(b[i].Lo, c[i].Lo), max(b[i].Hi, c[i].Hi))
	}
	return h
}

// Plus returns b + c.
func (b Box) Plus(c Box) Box {
	sum := make(Box, len(b))
	for i := range b {
		sum[i] = Add(b[i], c[i])
	}
	return sum
}

// Grown returns b with each side moved out by a fraction of scale.
func (b Box) Grown(fraction float64, scale []float64) Box {
	g := make(Box, len(b))
	for i, x := range b {
		g[i] = New(addDown(x.Lo, -fraction*scale[i]), addUp(x.Hi, fraction*scale[i]))
	}
	return g
}

// Widths returns the width of each coordinate.
func (b Box) Widths() []float64 {
	w := make([]float64, len(b))
	for i, x := range b {
		w[i] = x.Width()
	}
	return w
}

// Widest returns the coordinate that is widest as a fraction of scale, and that fraction.
func (b Box) Widest(scale []float64) (axis int, size float64) {
	for i, x := range b {
		if w := x.Width() / scale[i]; w > size {
			axis, size = i, w
		}
	}
	return axis, size
}

// Split cuts b in two across an axis. The cut is a little off centre, because the round numbers at which equilibria
// and kinks tend to lie would otherwise be on the faces of many boxes. It fails if no float lies between the ends.
func (b Box) Split(axis int) (lower, upper Box, ok bool) {
	x := b[axis]
	cut := x.Lo + 0.4921*x.Width()
	if !(x.Lo < cut && cut < x.Hi) {
		return nil, nil, false
	}
	lower, upper = slices.Clone(b), slices.Clone(b)
	lower[axis].Hi, upper[axis].Lo = cut, cut
	return lower, upper, true
}
