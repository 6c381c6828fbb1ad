package shadow

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A shadow is not always cheap: its steps may be as short as the run's, for stability or for
// events. It then follows only the opening of a long run, if the error there has a harmless
// trend and some stretches of the rest show nothing new. Otherwise it goes on, at any cost.

// These are shares of the run's own work.
const (
	forOpening, forStretches = 0.09, 0.05
	forWholeRun              = 0.18
)

// predict returns the error at the end from its trend up to checkpoint k, if the shadow has
// used up its share there and the prediction is within [Reliable].
func (f *follower) predict(k int) (predicted float64, ok bool) {
	start, here, end := f.Run[0], f.Run[k], f.Run[len(f.Run)-1]
	spent := f.solver.Work()
	if f.probed || f.HasMemory || spent < max(Negligible, forOpening*end.Work) || spent/here.Work < forWholeRun || here.Work > end.Work/2 {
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

// stretchesAreCalm follows evenly chosen intervals after checkpoint k, the last one among them. It
// reports whether no gap grew much wider within one than any did in the whole opening.
func (f *follower) stretchesAreCalm(k int) bool {
	const muchWider, least = 4, 2
	last := len(f.Run) - 1
	usual := max(floats.Max(f.errors[:k+1])*math.Abs(f.magnification()), f.tolerances[0])
	cost := f.solver.Work() / f.Run[k].Work * (f.Run[last].Work - f.Run[k].Work) // of following all the rest
	count := max(least, float64(last-k)*forStretches*f.Run[last].Work/cost)
	for end, spacing := last, int(math.Ceil(float64(last-k)/count)); end > k; end -= spacing {
		f.startAt(end-1, nil)
		if gap, _ := f.compare(end); !(gap <= min(muchWider*usual, Reliable)) {
			return false
		}
	}
	return true
}
