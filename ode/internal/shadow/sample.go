package shadow

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A shadow is not always cheap: its steps may be as short as the run's, for stability or for
// events. It then follows only the opening of a long run, if the run stays where it has been, the
// error has a harmless trend, and some stretches of the rest show nothing new. Otherwise it goes on, at any cost.

// These are shares of the run's own work.
const (
	forOpening, forStretches = 0.09, 0.05
	forWholeRun              = 0.18
)

const leastStretches = 2

// alwaysWhole is the work up to which a shadow follows a whole run, however short that is.
const alwaysWhole = 4 * Negligible

// predict returns the error at the end from its trend up to checkpoint k, if the shadow has
// used up its share there and the prediction is within [Reliable].
func (f *follower) predict(k int) (predicted float64, ok bool) {
	start, here, end := f.Run[0], f.Run[k], f.Run[len(f.Run)-1]
	spent := f.solver.Work()
	affordable := spent/here.Work*end.Work < max(alwaysWhole, forWholeRun*end.Work) || k+leastStretches >= len(f.Run)-1
	if f.probed || f.HasMemory || !f.Stationary || affordable || spent < max(Negligible, forOpening*end.Work) || !f.staysInRange(k) {
		return 0, false
	}
	// The errors in the second quarter of the opening, and in its second half.
	var early, late []float64
	for i, c := range f.Run[:k+1] {
		if share := (c.T - start.T) / (here.T - start.T); share > 0.5 {
			late = append(late, f.errors[i])
		} else if share > 0.25 {
			early = append(early, f.errors[i])
		}
	}
	if early == nil {
		return 0, false
	}
	// If e' = λe + c, the error gains in each span q times what it did in the one before. The
	// two groups lie at about one and two such spans. This covers decay, drift and chaos.
	const span = 3.0 / 8
	q := max(stat.Mean(late, nil)/(stat.Mean(early, nil)+math.SmallestNonzeroFloat64)-1, 0)
	spans := (end.T - start.T) / (here.T - start.T) / span
	growth := spans
	if q != 1 {
		growth = (math.Pow(q, spans) - 1) / (q - 1)
	}
	predicted = max(floats.Max(late)*growth/(1+q), floats.Max(f.errors[:k+1]))
	return predicted, predicted <= Reliable
}

// staysInRange reports whether no element later moves for good beyond the values that it has had up to checkpoint k.
// Single checkpoints may lie beyond them, since they catch an oscillation at random phases.
func (f *follower) staysInRange(k int) bool {
	later := f.Run[k+1:]
	forGood := min(8, len(later)/2+1)
	f.history.include(k)
	for j, part := range f.elements {
		if part.Steady || part.Period > 0 { // counts and angles move on in any case
			continue
		}
		low, high, beyond := f.history.low[j]-Reliable*part.Size, f.history.high[j]+Reliable*part.Size, 0
		for _, c := range later {
			if beyond++; low <= c.State[j] && c.State[j] <= high {
				beyond = 0
			}
			if beyond == forGood {
				return false
			}
		}
	}
	return true
}

// stretchesAreCalm follows evenly chosen intervals after checkpoint k, the last one among them. It
// reports whether no gap grew much wider within one than any did in the whole opening.
func (f *follower) stretchesAreCalm(k int) bool {
	const muchWider = 4
	last := len(f.Run) - 1
	usual := max(floats.Max(f.errors[:k+1])*math.Abs(f.magnification()), f.tolerances[0])
	cost := f.solver.Work() / f.Run[k].Work * (f.Run[last].Work - f.Run[k].Work) // of following all the rest
	count := max(leastStretches, float64(last-k)*forStretches*f.Run[last].Work/cost)
	for end, spacing := last, int(math.Ceil(float64(last-k)/count)); end > k; end -= spacing {
		f.startAt(end-1, nil)
		if gap, _ := f.compare(end); !(gap <= min(muchWider*usual, Reliable)) {
			return false
		}
	}
	return true
}
