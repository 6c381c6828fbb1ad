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

// extend adds to a family all that lies ahead of a point, and reports whether it came round to that point again.
func (v *familySearch) extend(f *family, start *point) (closed bool) {
	w := &traversal{familySearch: v, family: f, start: start, spentBefore: v.spent()}
	v.admits = w.keepsToFamily
	switch v.follow(start, w.visit) {
	case continuation.Stalled:
		why := "could not be followed further"
		if !v.sys.continuous {
			why = "ends, perhaps by grazing a threshold,"
		}
		if w.settled == nil || w.endBeside(f.steps[len(f.steps)-1].To) == nil {
			w.breakOff(why)
		}
	case continuation.Exhausted:
		w.breakOff("goes on beyond the limit of work")
	}
	return w.closed
}

func (w *traversal) visit(s step) (goOn bool) {
	defer func(whole step) { w.previous = whole }(s)
	w.zoom = min(w.zoom, zoomFor(w.share(s.To.Info)-w.share(w.members[0].cycle)))
	if end := w.returned(s); end != nil {
		s.To, w.closed = end, true
	}
	if w.coversTwice(s.To.Info) {
		w.pendingRuns, w.broken = append(w.pendingRuns, runStarts{w.value(s.To.Info), [][]float64{s.To.Info.node(0)}}), true
		return false
	}
	if vertical(s.From) && vertical(s.To) {
		if w.generation > 0 { // as uncoupled oscillators have a cycle for each lag
			w.members, w.steps = nil, nil
			return false
		}
		w.addRegular(s.To)
		return !w.shrinksAway(s)
	}
	// So near an equilibrium the multipliers are out of reach, and the parameter has all but stopped.
	last := w.endless(s)
	if last == nil && w.outside(s.To) > -nearEdge && s.To.Info.neutral() { // nothing crosses within the range
		last = s.To.Info
	}
	if last != nil {
		w.steps = append(w.steps, s)
		w.add(last, s.From.Info.index().unstable)
		return false
	}
	if found, within := w.withinCanard(s); within {
		w.addToCanard(s)
	} else if w.leaveCanard(); !w.addStep(s, found) {
		return false
	}
	return !w.closed && !w.shrinksAway(s) && !w.staysUnstable(s) && !w.windsTowardsSaddleFocus(s.To.Info)
}

// addStep adds a step with its crossings, and reports whether the family goes on.
func (w *traversal) addStep(s step, found []crossing) (goOn bool) {
	if len(found) == 0 && w.endsAtJunction(s) {
		return false
	}
	for i, c := range found {
		w.steps, s.From = append(w.steps, step{From: s.From, To: c.point}), c.point
		if w.repeats(c) {
			return false
		}
		w.note(c)
		// Only a cycle between two crossings tells its stability.
		if after := c.within.To; i+1 < len(found) && found[i+1].within.To != after && w.measure(after.Info) {
			w.addRegular(after)
		}
	}
	w.steps = append(w.steps, s)
	w.addRegular(s.To)
	return true
}
