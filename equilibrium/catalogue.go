package equilibrium

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/internal/proof/krawczyk"
)

// A catalogue gathers equilibria, and keeps each once.
type catalogue struct {
	// The field and its forms are those of the extended system, if there are switches.
	field    *Field
	forms    *forms
	switches *switches
	prover   *krawczyk.Prover // nil if intervals cannot be used
	region   interval.Box     // nil for anywhere

	roots    []krawczyk.Root
	unproven []candidate
	members  []candidate // of sets of equilibria
	covered  bool        // every box was examined
	doubt    string      // why the roots may not be distinct
}

// newCatalogue returns the catalogue of a region, or with nil of the whole space.
func newCatalogue(f *Field, own *forms, region interval.Box) (c *catalogue, err error) {
	box := region
	if box == nil {
		box = givenRanges(f.sys)
	}
	c = &catalogue{field: f, forms: own, switches: newSwitches(f, own, box)}
	if c.region = c.switches.extend(region); c.switches != nil {
		c.forms = newForms(c.switches.written)
		c.field, err = c.switches.field()
	}
	return c, err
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
	if slices.ContainsFunc(c.roots, func(r krawczyk.Root) bool { return r.Alone.Encloses(box) }) {
		return true
	}
	found, settled := c.prover.Isolate(box)
	if found != nil {
		c.keep(*found)
	}
	return settled
}

// keep adds a root, unless it is known or outside the region.
func (c *catalogue) keep(found krawczyk.Root) {
	if c.region != nil && !found.Tight.Meets(c.region) {
		return
	}
	for _, r := range c.roots {
		if !r.Tight.Meets(found.Tight) {
			continue
		}
		if !r.Alone.Encloses(found.Tight) && !found.Alone.Encloses(r.Tight) {
			if _, same := c.prover.Isolate(r.Tight.Hull(found.Tight)); !same {
				c.doubt = "two equilibria may be too close to tell apart"
			}
		}
		return
	}
	c.roots = append(c.roots, found)
}

// add takes a state at which Newton's method has stopped.
func (c *catalogue) add(ctx context.Context, x []float64) finding {
	c.field.wrap(x, c.region)
	f, at := c.field, interval.At(x)
	if c.region != nil && !c.region.Grown(fine, f.Scale).Contains(x) {
		return rejected
	}
	if c.prover != nil {
		var empty bool
		for _, radius := range []float64{krawczyk.Finest, fewFloats, adjacent} {
			var found *krawczyk.Root
			found, empty = c.prover.Isolate(at.Grown(radius, f.Scale))
			if found != nil {
				c.keep(*found)
				return simple
			}
		}
		if empty {
			return rejected
		}
	}
	if c.inTail(x) || c.lostInRounding(x) {
		return rejected
	}
	// Newton's method can end against a jump, at a zero that belongs to the other side.
	if f.onJump(x) && !f.rests(roundest(at.Grown(fewFloats, f.Scale), x)) {
		return rejected
	}
	for i, known := range c.unproven {
		if f.joined(ctx, known.x, x) {
			c.unproven[i].spread = known.spread.Hull(at)
			return multiple
		}
	}
	if dimension := f.dimension(ctx, x); dimension > 0 {
		c.members = append(c.members, candidate{roundest(at.Grown(fewFloats, f.Scale), x), at, dimension})
		return member
	}
	c.unproven = append(c.unproven, candidate{x, at, 0})
	return multiple
}

// inTail reports whether some rate is tiny at x but not 0, as in the tail of a Gaussian. Floats show that such a rate
// is flat, and intervals, where they apply, tell it from the rounding around a multiple root.
func (c *catalogue) inTail(x []float64) bool {
	flat := c.field.flatRates(x)
	if flat == nil {
		return false
	}
	nearby := c.encloseRates(interval.At(x).Grown(fine, c.field.Scale))
	return slices.ContainsFunc(flat, func(i int) bool { return !nearby[i].Contains(0) || !nearby[i].Defined() })
}

// lostInRounding reports whether some rate is lost in rounding even some way from x, as 1 - tanh(x) is at 20. The
// width that comes of an undecided comparison, as in a winner's test for the minimum, is no rounding.
func (c *catalogue) lostInRounding(x []float64) bool {
	lost := func(rate interval.Interval) bool { return rate.Contains(0) && rate.Width() > 0 && rate.Continuous() }
	for _, y := range c.field.around(x, coarse) {
		worthEnclosing := c.prover != nil || slices.Contains(c.field.rateAt(y), 0)
		if worthEnclosing && slices.ContainsFunc(c.encloseRates(interval.At(y)), lost) {
			return true
		}
	}
	return false
}

// encloseRates bounds the rates over a box, at any size. Those of a Go function are not defined.
func (c *catalogue) encloseRates(box interval.Box) interval.Box {
	if c.prover != nil {
		return c.prover.Values(box)
	}
	c.field.operations += c.field.enclosureCost()
	return expr.Enclose(enclose.ByState(c.forms.sys, box), c.forms.written())[0]
}

// joined reports whether two states are one equilibrium, blurred by rounding: they are close, and the rates are 0 in
// between.
func (f *Field) joined(ctx context.Context, x, y []float64) bool {
	if !f.metric().Within(x, y, coarse/4) {
		return false
	}
	d := f.metric().Distance(x, y)
	if d < same {
		return true
	}
	moves := func(s float64) bool {
		between := vector.Between(x, y, s)
		// The valley of a multiple root may curve, so allow for a step back into it.
		z := slices.Clone(between)
		return !f.rests(z) && (!f.Newton(ctx, z) || f.metric().Distance(z, between) > d/10)
	}
	return !moves(0.5) && !moves(1/math.Phi) || d < 10*fine && f.nullDirections(x) != nil
}

// vanishes is the check, apart from any search, that the rates at x are 0 to within rounding. Intervals measure the
// rounding where a rate is a small difference of large terms.
func (c *catalogue) vanishes(x []float64) bool {
	if c.field.rests(x) {
		return true
	}
	rates := c.prover.Values(withRounding(interval.At(x)))
	return rates.Bounded() && !rates.ExcludesZero()
}

// points classifies all that was found, and sorts it by state.
func (c *catalogue) points(ctx context.Context) []Point {
	f := c.field
	f.inList = len(c.roots)+len(c.unproven) > 1
	points := []Point{}
	for _, r := range c.roots {
		x := roundest(r.Tight, r.Tight.Mid())
		if !c.vanishes(x) {
			if x = r.Tight.Mid(); !c.vanishes(x) {
				c.doubt = fmt.Sprintf("the rates are not 0 at %.6g, where an equilibrium was expected", x)
				continue
			}
		}
		p := c.classify(ctx, x, r.Tight, krawczyk.Finest)
		p.Proven = true
		for i, bounds := range r.Tight {
			p.Error = append(p.Error, interval.Sub(bounds, interval.Point(x[i])).Mag())
		}
		points = append(points, p)
	}
	points = append(points, c.unprovenPoints(ctx)...)
	for _, set := range c.sets() {
		points = append(points, c.classifySet(ctx, set))
	}
	if ctx.Err() != nil {
		return nil
	}
	if s := c.switches; s != nil {
		points = slices.DeleteFunc(points, func(p Point) bool { return p.Isolated && !s.sidesOppose(c.field, p.State) })
		for i, p := range points {
			points[i] = s.project(ctx, c.field, p)
		}
		f = s.original
	}
	points = c.withoutRepeats(f, points)
	for i, p := range points {
		if len(points) > 1 && f.size > manyStates {
			points[i].Eigenvectors = p.Eigenvectors[:min(len(p.Eigenvectors), leadingVectors)]
		}
	}
	slices.SortFunc(points, func(a, b Point) int { return slices.Compare(a.State, b.State) })
	return points
}

// withoutRepeats drops each point that differed from another only in its switches, or lies a whole turn past another.
func (c *catalogue) withoutRepeats(f *Field, points []Point) []Point {
	mayRepeat := func(p Point) bool {
		return c.switches != nil && p.Isolated && (p.Sliding || !p.Proven) || f.beyondTurn(p.State, c.region)
	}
	kept := slices.DeleteFunc(slices.Clone(points), mayRepeat)
	for _, p := range points {
		if mayRepeat(p) && !slices.ContainsFunc(kept, func(q Point) bool { return f.metric().Within(q.State, p.State, same) }) {
			kept = append(kept, p)
		}
	}
	return kept
}

// unprovenPoints classifies on all cores if it has no prover, as for a large system.
func (c *catalogue) unprovenPoints(ctx context.Context) []Point {
	points, copies, blur := make([]Point, len(c.unproven)), []*catalogue{c}, fine
	if c.prover == nil {
		blur = fewFloats
		for len(copies) < min(runtime.GOMAXPROCS(0), len(points)) {
			copies = append(copies, &catalogue{field: c.field.Clone()})
		}
	}
	inParallel(len(points), len(copies), func(slot, i int) {
		own, u := copies[slot], c.unproven[i]
		near := u.spread.Grown(blur, own.field.Scale)
		if x := roundest(near, u.x); own.field.rests(x) {
			u.x = x
		}
		if ctx.Err() == nil {
			points[i] = own.classify(ctx, u.x, u.spread, fine)
		}
	})
	return points
}

// classify describes x, which stands for an equilibrium within a margin of a box.
func (c *catalogue) classify(ctx context.Context, x []float64, at interval.Box, margin float64) Point {
	f := c.field
	// Intervals see a jump in a winner's test for the minimum wherever it is made, and then tell nothing of the slopes.
	undecided := func(y []float64) bool { return c.prover.Values(interval.At(y)).Flaws()&interval.Jump != 0 }
	if c.prover == nil || f.delayed != nil || f.piecewise && undecided(f.around(x, coarse)[0]) {
		return f.Classify(ctx, x)
	}
	p := f.classify(x, c.prover.Jacobian(at.Grown(margin, f.Scale)), max(margin, fewFloats))
	p.BeyondThreshold = f.BeyondThreshold(x)
	return p
}

// sets groups the members into connected sets. Without a full cover of boxes their spacing says nothing, and all of
// one dimension are taken together.
func (c *catalogue) sets() [][]candidate {
	var sets [][]candidate
	for left := slices.Clone(c.members); len(left) > 0; {
		set := []candidate{left[0]}
		left = left[1:]
		for i := 0; i < len(set); i++ {
			left = slices.DeleteFunc(left, func(m candidate) bool {
				linked := c.field.metric().Within(m.x, set[i].x, 4*coarse) || !c.covered && m.dimension == set[i].dimension
				if linked {
					set = append(set, m)
				}
				return linked
			})
		}
		sets = append(sets, set)
	}
	return sets
}

// classifySet describes a set by the member nearest its centre.
func (c *catalogue) classifySet(ctx context.Context, set []candidate) Point {
	f := c.field
	centre, votes := make([]float64, f.size), make([]int, f.size+1)
	var states [][]float64
	for _, m := range set {
		floats.AddScaled(centre, 1/float64(len(set)), m.x)
		states = append(states, m.x)
		votes[m.dimension]++
	}
	chosen := slices.MinFunc(set, func(a, b candidate) int {
		return cmp.Compare(f.metric().Distance(a.x, centre), f.metric().Distance(b.x, centre))
	})
	p := c.classify(ctx, chosen.x, chosen.spread, adjacent)
	p.Stability, p.Kind, p.Isolated = NonHyperbolic, Set, false
	slices.SortFunc(states, slices.Compare)
	p.Dimension, p.Members = slices.Index(votes, slices.Max(votes)), states
	return p
}

// roundest returns x with each coordinate rounded as far as it can be within the box, if that leaves few digits.
func roundest(box interval.Box, x []float64) []float64 {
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
