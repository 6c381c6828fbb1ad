package equilibrium

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/internal/proof/krawczyk"
)

const (
	// maxSmall caps the work on boxes below the coarse size that lead to no proven equilibrium.
	maxSmall, smallPerRoot = 60_000, 1000
	// maxRoots ends a search that has no end, as that of sin(1/x).
	maxRoots = 20_000
	// boxesToIsolate is what it takes to prove and tighten an equilibrium in a small box.
	boxesToIsolate = 30
	// The default budget is a few seconds' work.
	maxBoxes, maxOperations = 2_000_000, 400_000_000
)

// A task is a box, and the size at which it was last checked for an equilibrium that no test can isolate.
type task struct {
	box     interval.Box
	checked float64
	share   float64 // of the region, if every split were even
}

// outOfReach reports whether a proof is out of reach, with these large boxes still to be examined.
func (c *catalogue) outOfReach(large []task) bool {
	const hardlyAny = 1e-5 // of the region
	left := 0.0
	for _, t := range large {
		left += t.share
	}
	return len(c.members) > 0 || left > 1-hardlyAny
}

// search examines some boxes, which between them hold all equilibria. It returns why it has no proof, if it has none.
//
// Large boxes go depth first, which needs little memory. Small ones wait their turn in a queue, so that one degenerate
// spot cannot take the whole budget.
//
// A budget of 0 is the default one. In many dimensions that is given up after a tenth if no proof can come of it.
func (c *catalogue) search(ctx context.Context, open []interval.Box, budget int) (reason string) {
	var large, small []task
	for _, box := range open {
		large = append(large, task{box, 1, 1 / float64(len(open))})
	}
	provisional := budget == 0 && c.field.size > fewStates
	budget = cmp.Or(budget, min(maxBoxes, maxOperations/c.prover.Operations())+boxesToIsolate*len(open))
	var stuck []interval.Box
	p := c.prover
	for spent := 0; len(large)+len(small) > 0 && spent < maxSmall+smallPerRoot*len(c.roots); {
		if provisional && p.Boxes >= budget/10 {
			provisional = false
			if c.outOfReach(large) {
				budget = p.Boxes
			}
		}
		if p.Boxes >= budget || len(c.roots) > maxRoots || ctx.Err() != nil {
			break
		}
		var t task
		if len(large) > 0 && len(small) < maxSmall {
			t, large = large[len(large)-1], large[:len(large)-1]
		} else {
			t, small, spent = small[0], small[1:], spent+1
		}
		parts := c.examine(t.box)
		if len(parts) == 0 {
			continue
		}
		_, size := t.box.Widest(c.field.Scale)
		if c.degenerate(ctx, &t, size) {
			continue
		}
		if size < krawczyk.Finest || len(parts) == 1 && parts[0] == nil {
			stuck = append(stuck, t.box)
			continue
		}
		for _, part := range parts {
			next := task{part, t.checked, t.share / float64(len(parts))}
			if size > coarse {
				large = append(large, next)
			} else {
				small = append(small, next)
			}
		}
	}
	// Krawczyk's test may pass on a box that cannot be split, if it is given room beyond the rounding errors.
	stuck = slices.DeleteFunc(stuck, func(box interval.Box) bool { return c.isolate(box) || c.isolate(box.Grown(adjacent, c.field.Scale)) })
	for _, t := range small {
		stuck = append(stuck, t.box)
	}
	c.probe(ctx, stuck)
	c.covered = len(large)+len(small) == 0
	return c.whyUnproven(stuck, len(large) > 0 || p.Boxes >= budget && !c.covered, budget)
}

func (c *catalogue) whyUnproven(stuck []interval.Box, overBudget bool, budget int) string {
	switch {
	case len(c.members) > 0:
		return "some equilibria are not isolated"
	case len(c.roots) > maxRoots:
		return fmt.Sprintf("there are over %d equilibria; search a smaller region", maxRoots)
	case overBudget:
		return fmt.Sprintf("the proof was not finished within %d boxes", budget)
	case len(c.unproven) > 0:
		return "the Jacobian is singular or undefined at an equilibrium, where no test can count them"
	case len(stuck) > 0:
		return fmt.Sprintf("the rates cannot be told from 0 near %.6g", stuck[0].Mid())
	}
	return c.doubt
}

// probe runs Newton's method from some of the boxes that could not be decided.
func (c *catalogue) probe(ctx context.Context, stuck []interval.Box) {
	const starts = 300
	for i := 0; i < len(stuck); i += 1 + len(stuck)/starts {
		// Round numbers matter on a jump: -sign(x) rests at 0 and nowhere near it.
		if x := roundest(stuck[i].Grown(fewFloats, c.field.Scale), stuck[i].Mid()); c.field.Newton(ctx, x) {
			c.add(ctx, x)
		}
	}
}

// examine narrows a box in place, and returns the parts of it that are still undecided. A nil part means that the box
// is undecided and too narrow to split.
func (c *catalogue) examine(box interval.Box) []interval.Box {
	if !c.switches.narrow(box) {
		return nil
	}
	p := c.prover
	empty, linear := p.Linearise(box)
	if empty {
		return nil
	}
	before := box.Widths()
	if linear && !p.Narrow(box) {
		return nil
	}
	axis := p.Axis(box, linear)
	if linear && c.contract(box, before) {
		return nil
	}
	if box[axis].Width() < before[axis]/2 && box[axis].Width() > 0 {
		return []interval.Box{box}
	}
	lower, upper, ok := box.Split(axis)
	if !ok {
		axis, _ = box.Widest(c.field.Scale)
		lower, upper, ok = box.Split(axis)
	}
	if ok {
		return []interval.Box{lower, upper}
	}
	return []interval.Box{nil}
}

// contract applies Krawczyk's operator to a box that had the given widths, and reports whether that settles it.
func (c *catalogue) contract(box interval.Box, before []float64) bool {
	k := c.prover.Image()
	if k == nil {
		return false
	}
	if !k.Meets(box) {
		return true
	}
	size := 0.0
	for i := range box {
		box[i] = interval.Intersect(box[i], k[i])
		size = max(size, before[i]/c.field.Scale[i])
	}
	_, image := k.Widest(c.field.Scale)
	const contracting = 0.7 // where the test is likely to pass
	return (image < contracting*size || size < adjacent) && c.isolate(box)
}

// degenerate reports whether a box lies on a set of equilibria or around a multiple root, where splitting never ends.
// It looks once at the coarse size, and then each time the box has shrunk a lot below the fine size.
func (c *catalogue) degenerate(ctx context.Context, t *task, size float64) bool {
	if size < fine && slices.ContainsFunc(c.unproven, func(u candidate) bool { return c.field.metric().Within(u.x, t.box.Mid(), fine) }) {
		return true
	}
	if size > coarse || t.checked <= coarse && size > min(fine, t.checked/1000) {
		return false
	}
	t.checked = size
	x := t.box.Mid()
	if !c.prover.MaybeSingular(t.box) || !c.field.Newton(ctx, x) {
		return false
	}
	near := t.box.Grown(max(2*size, fewFloats), c.field.Scale).Contains(x)
	found := c.add(ctx, x)
	return near && found == member || size < fine && found == multiple && c.field.metric().Within(x, t.box.Mid(), 100*fine)
}
