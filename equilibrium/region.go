package equilibrium

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/model"
)

// Region is a box of flat states.
type Region struct {
	Min, Max []float64
	Source   Source
}

// Source says where a region came from.
type Source string

// The sources of a region.
const (
	// Given is the model's own region, for every state.
	Given Source = "given"
	// Trapping is derived from the equations. It is proven to hold every equilibrium, apart from those outside any
	// range that the model does give. An angle has one turn. Beyond one from [RegionOf], the rates point back.
	Trapping Source = "trapping"
	// Chosen is a guess from the initial state and from equilibria met on the way. There may be others outside it.
	Chosen Source = "chosen"
)

func (r Region) box() interval.Box { return interval.Between(r.Min, r.Max) }

// RegionOf returns the box that analyses of sys search. An angle with no range of its own gets one turn. Other
// states get a trapping range where the equations give one, as bounded activations do, and otherwise a chosen one.
//
// Stored basins depend on this box, from which their starts were drawn. So it makes no use of a network's structure,
// which gives [Find] a tighter trapping range, and one at any size.
func RegionOf(ctx context.Context, sys *model.System) (Region, error) {
	f, err := NewField(sys)
	if err != nil {
		return Region{}, err
	}
	region := f.region(ctx, newForms(f.sys).trapByGraph)
	if ctx.Err() != nil {
		return Region{}, ctx.Err()
	}
	return region, nil
}

func (f *Field) region(ctx context.Context, trap func(context.Context, interval.Box)) Region {
	box, source := givenRanges(f.sys), Given
	if !box.Bounded() {
		source = Trapping
	}
	known := f.turns(box)
	if box = slices.Clone(known); !box.Bounded() {
		trap(ctx, box)
	}
	for i, x := range box {
		if x.Bounded() && !known[i].Bounded() {
			box[i] = withRoom(x)
		}
	}
	if !box.Bounded() {
		box, source = f.choose(ctx, box), Chosen
	}
	lo, hi := box.Corners()
	return Region{lo, hi, source}
}

// holdingAll widens a chosen region to hold every equilibrium, if the system is a network with bounded activations. That
// needs its linear part only to be invertible, as it is with adaptation or second-order synapses.
func (own *forms) holdingAll(r Region) Region {
	if r.Source != Chosen || len(r.Min) > maxProven || own.network() == nil {
		return r
	}
	return r.widened(own.sys, own.network().Equilibria(givenRanges(own.sys)))
}

// widened turns a chosen region into a trapping one, given a box that holds every equilibrium. Given ranges stay.
func (r Region) widened(sys *model.System, all interval.Box) Region {
	if r.Source != Chosen || all == nil || !all.Bounded() {
		return r
	}
	box := r.box()
	for i, given := range givenRanges(sys) {
		if !given.Bounded() && !(box[i].Lo < all[i].Lo && all[i].Hi < box[i].Hi) {
			box[i] = withRoom(interval.Hull(box[i], all[i]))
		}
	}
	lo, hi := box.Corners()
	return Region{lo, hi, Trapping}
}

// flowEnters reports whether a region is proven to enclose a box into which a continuous flow points everywhere.
func (own *forms) flowEnters(ctx context.Context, r Region) bool {
	box := slices.Repeat(interval.Box{interval.Entire()}, len(r.Min))
	own.trap(ctx, box)
	return box.Bounded() && r.box().Encloses(box) && own.continuous(box)
}

// trap bounds what it can of the unbounded coordinates. A large network's structure is quicker than its graph.
func (own *forms) trap(ctx context.Context, box interval.Box) {
	ways := []func(context.Context, interval.Box){own.trapByGraph, own.trapByNetwork}
	if len(box) > maxProven {
		slices.Reverse(ways)
	}
	for _, way := range ways {
		if !box.Bounded() && ctx.Err() == nil {
			way(ctx, box)
		}
	}
}

// trapByNetwork bounds each state by the range of its drive. A bound on one side may lead to one on the other, as
// with rectified neurons that inhibit each other.
func (own *forms) trapByNetwork(ctx context.Context, box interval.Box) {
	net := own.network()
	if net == nil || !net.Leaky() {
		return
	}
	known := slices.Clone(box)
	for progress := true; progress && !box.Bounded() && ctx.Err() == nil; {
		progress = false
		for i, x := range net.Equilibria(known) {
			if old := known[i]; math.IsInf(old.Lo, 0) && finite.Is(x.Lo) || math.IsInf(old.Hi, 0) && finite.Is(x.Hi) {
				known[i], progress = interval.New(max(old.Lo, x.Lo), min(old.Hi, x.Hi)), true
			}
			if known[i].Bounded() {
				box[i] = known[i]
			}
		}
	}
}

// trapByGraph bounds each state where its rate points back. One bound may lead to another, as a weight's does to a neuron's.
func (own *forms) trapByGraph(ctx context.Context, box interval.Box) {
	g, err := own.graph()
	if err != nil {
		return
	}
	tapes := make([]*enclose.Tape, len(box))
	for progress := true; progress; {
		progress = false
		for i := range box {
			if box[i].Bounded() || ctx.Err() != nil {
				continue
			}
			if tapes[i] == nil {
				tapes[i] = g.Tape(g.Rates[i : i+1])
			}
			if x := interval.New(-inward(tapes[i], box, i, -1), inward(tapes[i], box, i, 1)); x.Bounded() {
				box[i], progress = interval.New(min(x.Lo, x.Hi), max(x.Lo, x.Hi)), true
			}
		}
	}
}

// tiniest is the least bound that is told from 0.
const tiniest = 1e-30

// inward returns about the least b such that the rate of coordinate i points back wherever side * x[i] >= b, or +Inf.
func inward(rate *enclose.Tape, box interval.Box, i int, side float64) float64 {
	box = slices.Clone(box)
	holds := func(b float64) bool {
		box[i] = interval.Scale(side, interval.New(b, math.Inf(1)))
		return interval.Scale(side, rate.Over(box).Group(0)[0]).Hi < 0
	}
	// Bisect to four digits, on a scale that is logarithmic from tiniest to its reciprocal on both sides of 0.
	const bisections = 22
	bound := func(s float64) float64 { return tiniest * math.Sinh(s) }
	hi := math.Asinh(1 / tiniest / tiniest)
	lo := -hi
	if !holds(bound(hi)) || holds(bound(lo)) {
		return math.Inf(1)
	}
	for range bisections {
		if mid := (lo + hi) / 2; holds(bound(mid)) {
			hi = mid
		} else {
			lo = mid
		}
	}
	return bound(hi)
}

// withRoom leaves room around a range, and rounds its ends outward to two digits of its width.
func withRoom(x interval.Interval) interval.Interval {
	const share, pointLike = 10, 1e-3 // the room is a tenth of the width, unless that is negligible beside the values
	room := x.Width() / share
	switch {
	case x.Mag() < 10*tiniest:
		room = 1
	case room < pointLike*x.Mag():
		room = x.Mag()
	}
	digits := int(math.Floor(math.Log10(room)))
	round := func(v float64, to func(float64) float64) float64 {
		if digits < 0 {
			return to(v*math.Pow10(-digits)) / math.Pow10(-digits)
		}
		return to(v/math.Pow10(digits)) * math.Pow10(digits)
	}
	return interval.New(round(x.Lo-room, math.Floor), round(x.Hi+room, math.Ceil))
}

// choose fills the unbounded coordinates with [-10, 10], widened to hold the initial state twice over, and the
// equilibria that Newton's method meets if they are few. It narrows one whose values are all tiny.
func (f *Field) choose(ctx context.Context, known interval.Box) interval.Box {
	box, initial := slices.Clone(known), f.sys.Initial()
	for i, x := range known {
		if r := max(10, 2*math.Abs(initial[i])); !x.Bounded() {
			box[i] = interval.New(-r, r)
		}
	}
	found := f.sampleEquilibria(ctx, box)
	sizes := f.tinySizes(ctx, found)
	for i, size := range sizes {
		if size > 0 && !known[i].Bounded() {
			box[i], f.Scale[i] = withRoom(interval.New(-10*size, 10*size)), size
		}
	}
	if sizes != nil {
		found = f.sampleEquilibria(ctx, box) // at the right scale it sees more
	}
	for _, x := range found {
		for i, v := range x {
			if !known[i].Bounded() && !box[i].Contains(v) {
				box[i] = withRoom(interval.Hull(box[i], interval.Point(v)))
			}
		}
	}
	return box
}

// tinySizes returns the size of each element that is written in far too large a unit, and 0 for the others. Such an
// element is tiny, but not 0, both at the start and at the equilibrium near it, and is tiny at the other equilibria.
func (f *Field) tinySizes(ctx context.Context, others [][]float64) []float64 {
	const tiny, nearlyZero = 1e-5, 1e-3 // the second is a share of the element's size
	initial, sizes, nearby := f.sys.Initial(), make([]float64, f.size), f.Clone()
	for i, v := range initial {
		if v != 0 && math.Abs(v) < tiny {
			sizes[i], nearby.Scale[i] = math.Abs(v), math.Abs(v)
		}
	}
	root := slices.Clone(initial)
	if slices.Max(sizes) == 0 || f.size > maxProven || !nearby.Newton(ctx, root) {
		return nil
	}
	for i, start := range sizes {
		for _, x := range append(others, root) {
			sizes[i] = max(sizes[i], math.Abs(x[i]))
		}
		if sizes[i] >= tiny || min(start, math.Abs(root[i])) < nearlyZero*sizes[i] {
			sizes[i] = 0
		}
	}
	return sizes
}

// sampleEquilibria returns those that starts in and far around the box reach, or nil if they seem endless.
func (f *Field) sampleEquilibria(ctx context.Context, box interval.Box) [][]float64 {
	const starts, few = 48, 12
	var found [][]float64
	rng := rand.New(rand.NewPCG(1, 1))
	for i := 0; i < starts && f.size <= maxProven; i++ {
		x := box.Mid()
		for j := range x {
			x[j] += (rng.Float64() - 0.5) * box[j].Width() * math.Pow10(i%3)
		}
		if !f.Newton(ctx, x) || f.nullDirections(x) != nil || slices.ContainsFunc(found, func(y []float64) bool { return f.metric().Within(x, y, fine) }) {
			continue
		}
		found = append(found, x)
		if len(found) > few {
			return nil
		}
	}
	return found
}
