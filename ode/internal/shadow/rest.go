package shadow

import "slices"

// Near a rest, stability holds a shadow's steps as short as the run's. But the equations of a small
// perturbation are then the same at all times, so one that dies out settles the matter to the end.

const (
	// atRest is how near a run that rests stays to its last state, as a share of the sizes.
	atRest = 1e-8
	// diedOut is what is left of the loosest perturbation then. A mode that does not decay would keep more.
	diedOut = loosest / 1000
)

// restsFrom returns the first checkpoint from which an autonomous run rests, which may be its last.
func (f *follower) restsFrom() int {
	last := len(f.Run) - 1
	if !f.Autonomous || f.HasMemory || slices.ContainsFunc(f.parts, func(p Part) bool { return p.Jumps }) {
		return last
	}
	defer clear(f.latest)
	for k := last; k > 0; k-- {
		if gap, _ := f.widest(f.Run[k-1].State, f.Run[last].State); gap > atRest {
			return k
		}
	}
	return 0
}

// restIsStable reports whether a perturbation at checkpoint k dies out within half of the time that is left.
func (f *follower) restIsStable(k int) bool {
	x := slices.Clone(f.Run[k].State)
	f.history.perturb(x, k, loosest, f.elements)
	f.solver.Restart(f.Run[k].T, x, atRest, 0)
	for next := k + 1; next <= (k+len(f.Run))/2; next++ {
		if gap, _ := f.compare(next); gap <= diedOut || gap > Reliable {
			return gap <= diedOut
		}
	}
	return false
}
