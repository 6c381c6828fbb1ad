package equilibrium

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/proof/interval"
)

// A catalogue gathers equilibria, and keeps each once.
type catalogue struct {
	field  *Field
	prover *prover      // nil if intervals cannot be used
	region interval.Box // nil for anywhere

	roots    []root
	unproven []candidate
	members  []candidate // of sets of equilibria
	covered  bool        // every box was examined
	doubt    string      // why the roots may not be distinct
}

// A candidate is an equilibrium that only Newton's method vouches for.
type candidate struct {
	x         []float64
	spread    interval.Box // of the states that were merged in it
	dimension int          // of its set
}

// finding is what a state turned out to be.
type finding int

const (
	rejected finding = iota
	simple           // a proven root
	multiple         // isolated as far as can be seen, but not proven
	member           // of a set
)

// isolate reports whether a box is proven to hold no equilibrium that the catalogue, afterwards, lacks.
func (c *catalogue) isolate(box interval.Box) bool {
	if slices.ContainsFunc(c.roots, func(r root) bool { return r.alone.Encloses(box) }) {
		return true
	}
	found, settled := c.prover.isolate(box)
	if found != nil {
		c.keep(*found)
	}
	return settled
}

// keep adds a root, unless it is known or outside the region.
func (c *catalogue) keep(found root) {
	if c.region != nil && !found.tight.Meets(c.region) {
		return
	}
	for _, r := range c.roots {
		if !r.tight.Meets(found.tight) {
			continue
		}
		if !r.alone.Encloses(found.tight) && !found.alone.Encloses(r.tight) {
			if _, same := c.prover.isolate(r.tight.Hull(found.tight)); !same {
				c.doubt = "two equilibria may be too close to tell apart"
			}
		}
		return
	}
	c.roots = append(c.roots, found)
}

// add takes a state at which Newton's method has stopped.
func (c *catalogue) add(ctx context.Context, x []float64) finding {
	f, at := c.field, interval.At(x)
	if c.region != nil && f.size <= MaxDense && !c.region.Grown(fine, f.Scale).Contains(x) {
		return rejected
	}
	if c.prover != nil {
		var empty bool
		for _, radius := range []float64{1e-30, 1e-20, 1e-15, 1e-11} {
			var found *root
			found, empty = c.prover.isolate(at.Grown(radius, f.Scale))
			if found != nil {
				c.keep(*found)
				return simple
			}
		}
		if empty || c.drowned(x) {
			return rejected
		}
	}
	// Newton's method can end against a jump, at a zero that belongs to the other side.
	if f.onJump(x) && !f.rests(simplest(at.Grown(1e-15, f.Scale), x)) {
		return rejected
	}
	for i, known := range c.unproven {
		if f.joined(known.x, x) {
			c.unproven[i].spread = known.spread.Hull(at)
			return multiple
		}
	}
	if dimension := c.dimension(ctx, x); dimension > 0 {
		c.members = append(c.members, candidate{simplest(at.Grown(1e-15, f.Scale), x), at, dimension})
		return member
	}
	c.unproven = append(c.unproven, candidate{x, at, 0})
	return multiple
}

// drowned reports whether some rate is lost in rounding even some way from x, as 1 - tanh(x) is at 20.
func (c *catalogue) drowned(x []float64) bool {
	for k := range 4 {
		for _, rate := range c.prover.point.At(c.field.wobble(x, k, reach)).Group(0) {
			if rate.Contains(0) && rate.Width() > 0 && rate.Defined() {
				return true
			}
		}
	}
	return false
}

// joined reports whether two states are one equilibrium, blurred by rounding: they are close, and the rates are 0 in
// between.
func (f *Field) joined(x, y []float64) bool {
	d := f.distance(x, y)
	if d < 1e-9 || d > coarse/4 {
		return d < 1e-9
	}
	step := floats.SubTo(make([]float64, len(x)), y, x)
	return !slices.ContainsFunc([]float64{0.5, 0.2113}, func(s float64) bool {
		between := floats.AddScaledTo(make([]float64, len(x)), x, s, step)
		// The valley of a multiple root may curve, so allow for a step back into it.
		z := slices.Clone(between)
		return !f.rests(z) && (!f.Newton(context.Background(), z) || f.distance(z, between) > d/10)
	}) || d < 10*fine && f.singular(x) != nil
}

// vanishes is the check, apart from any search, that the rates at x are 0 to within rounding. Intervals measure the
// rounding where a rate is a small difference of large terms.
func (c *catalogue) vanishes(x []float64) bool {
	if c.field.rests(x) {
		return true
	}
	const fewFloats = 0x1p-50
	around := interval.At(x)
	for i, v := range around {
		around[i] = interval.Mul(v, interval.New(1-fewFloats, 1+fewFloats))
	}
	rates := c.prover.point.Over(around).Group(0)
	return rates.Bounded() && !rates.ExcludesZero()
}

// points classifies all that was found.
func (c *catalogue) points(ctx context.Context) []Point {
	f := c.field
	points := []Point{}
	for _, r := range c.roots {
		x := simplest(r.tight, r.tight.Mid())
		if !c.vanishes(x) {
			x = r.tight.Mid()
		}
		if !c.vanishes(x) {
			c.doubt = fmt.Sprintf("the rates are not 0 at %.6g, where an equilibrium was expected", x)
			continue
		}
		p := c.classify(ctx, x, r.tight.Grown(1e-30, f.Scale))
		p.Proven = true
		for i, bounds := range r.tight {
			p.Error = append(p.Error, interval.Sub(bounds, interval.Point(x[i])).Mag())
		}
		points = append(points, p)
	}
	for _, u := range c.unproven {
		blur := u.spread.Grown(fine, f.Scale)
		near := blur
		if c.prover == nil {
			near = interval.At(u.x).Grown(1e-15, f.Scale)
		}
		if x := simplest(near, u.x); f.rests(x) {
			u.x = x
		}
		points = append(points, c.classify(ctx, u.x, blur))
	}
	for _, set := range c.sets() {
		points = append(points, c.classifySet(ctx, set))
	}
	return points
}

// classify takes the Jacobian's uncertainty from intervals, if it can.
func (c *catalogue) classify(ctx context.Context, x []float64, blur interval.Box) Point {
	if c.prover == nil {
		return c.field.Classify(ctx, x)
	}
	return c.field.classify(x, c.prover.box.Over(blur).Group(1))
}

// simplest returns x with each coordinate rounded as far as it can be within the box, if that leaves few digits.
func simplest(box interval.Box, x []float64) []float64 {
	x = slices.Clone(x)
	for i, bounds := range box {
		if bounds.Contains(0) {
			x[i] = 0
		}
		for digits := range 8 {
			if v, _ := strconv.ParseFloat(strconv.FormatFloat(x[i], 'e', digits, 64), 64); bounds.Contains(v) && !math.IsInf(v, 0) {
				x[i] = v
				break
			}
		}
	}
	return x
}
