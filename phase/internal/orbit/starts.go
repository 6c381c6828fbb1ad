package orbit

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/continuation"
)

// fromHopf follows the family that is born at a Hopf point.
func (v *familySearch) fromHopf(hopf Hopf) {
	// The family may be the small one that joins this Hopf point to the next.
	for _, other := range v.Hopfs {
		const alike = 0.1
		if !v.coincide(other.Value, hopf.Value) && math.Abs(other.period()/hopf.period()-1) < alike {
			v.zoom = max(v.zoom, zoomFor(v.Vary.Share(other.Value)-v.Vary.Share(hopf.Value)))
		}
	}
	defer func() { v.zoom = 1 }()
	first := v.smallCycle(hopf, v.inputsAt(hopf.Value))
	if first == nil {
		v.warn(fmt.Sprintf("the cycles that are born at the Hopf point at %.6g could not be followed, as it is degenerate", hopf.Value))
		return
	}
	v.begin(v.cycleAt(hopf), first, 0)
}

// zoomFor returns the zoom that gives a family of some span, as a share of the range, several steps across it.
func zoomFor(span float64) float64 {
	const narrow = 0.05
	return max(narrow/math.Abs(span), 1)
}

// begin follows a new family that is born at an origin.
func (v *familySearch) begin(origin *cycle, first *point, generation int) {
	if v.outside(first) > 0 || v.knows(first.Info) {
		return
	}
	f := &family{origin: origin, first: first.Info, generation: generation}
	v.families = append(v.families, f)
	f.add(origin, 0)
	f.addRegular(first)
	v.extend(f, first)
}

// cycleAt returns a Hopf point as a cycle of no size.
func (v *familySearch) cycleAt(hopf Hopf) *cycle {
	c := &cycle{solution: &solution{[]float64{hopf.period()}, hopf.State, make([]float64, len(hopf.State)), v.inputsAt(hopf.Value)}}
	c.low = v.appendShown(slices.Clone(hopf.State), hopf.State, c.inputs)
	c.high = slices.Clone(c.low)
	return c
}

// smallCycle returns a cycle beside a Hopf point, with the tangent that leads away from it, or nil. It is the first of
// ever smaller ellipses that Newton's method changes little, so that no bifurcation lies between the two.
func (t *tracker) smallCycle(hopf Hopf, inputs []float64) *point {
	const largest, smallest, shrink, little = 0.01, 1e-7, 4, 0.1 // the first two in widths of the region
	mode := slices.Clone(hopf.Vector)                            // with one width of the region for its largest element
	for j, width := range t.widths {
		mode[j] /= complex(width, 0)
	}
	re, im := krylov.Parts(cmplxs.ScaleTo(mode, 1/cmplxs.MaxAbs(mode), hopf.Vector))
	durations := t.scheme.evenMesh(hopf.period())
	for radius := largest; radius > smallest && t.ctx.Err() == nil; radius /= shrink {
		var states, outward []float64
		for _, time := range pointTimes(t.scheme, 0, durations) {
			sin, cos := math.Sincos(2 * math.Pi * time / hopf.period())
			for j, centre := range hopf.State {
				offset := radius * (cos*re[j] - sin*im[j])
				states, outward = append(states, centre+offset), append(outward, offset)
			}
		}
		p := t.problemAt(&solution{durations, states, make([]float64, len(re)), inputs})
		if p == nil {
			continue
		}
		normal := p.origin()
		floats.MulTo(normal[:len(outward)], outward, p.weights[:len(outward)])
		first := continuation.Correct(t.withConditions(p), p.origin(), vector.Normalised(normal), tolerance)
		if first != nil && floats.Norm(first.U, 2) < little && first.Info.fromOne() < little {
			return t.checked(first)
		}
	}
	return nil
}

// checked returns a point, on a better mesh if it needs one to pass the check, or nil.
func (t *tracker) checked(at *point) *point {
	if at == nil || t.passesCheck(at.Info) {
		return at
	}
	return t.settle(at)
}

// fromCycle follows the family through a cycle both ways.
func (v *familySearch) fromCycle(start *point) {
	f := &family{}
	v.families = append(v.families, f)
	f.addRegular(start)
	if closed := v.extend(f, start.Reversed()); !closed {
		slices.Reverse(f.members)
		v.extend(f, start)
	} else if i := slices.IndexFunc(f.members, func(m member) bool { return m.kind != "" }); i > 0 {
		f.members = slices.Concat(f.members[i:], f.members[1:i+1]) // so that no branch is cut at the start
	}
}

// knows reports whether a family passes through a cycle.
func (v *familySearch) knows(c *cycle) bool {
	return slices.ContainsFunc(v.families, func(f *family) bool { return v.holds(f, c) })
}

func (v *familySearch) holds(f *family, c *cycle) bool {
	return v.startsThrough(f, c) || slices.ContainsFunc(f.steps, func(s step) bool { return v.passes(s, c) != nil })
}

// startsThrough reports whether a cycle lies between the bifurcation at which a family is born and its first cycle.
// No step leads there.
func (v *familySearch) startsThrough(f *family, c *cycle) bool {
	const slack = 1e-2 // of the period and the size, which need not be monotonic
	if f.first == nil || c.index() != f.first.index() || !v.measure(c) {
		return false
	}
	between := func(of func(*cycle) float64, slack float64) bool {
		a, b := of(f.origin), of(f.first)
		return min(a, b)*(1-slack) <= of(c) && of(c) <= max(a, b)*(1+slack)
	}
	return between(v.value, 0) && between((*cycle).period, slack) && between(v.size, slack)
}
