package orbit

import "math"

// The two halves of a pitchfork may lie so close to the family between them that a step leaps from one to another with
// no bend. Only the multiplier that goes to 1 shows this, as it has a different course on each.

// predictedExcess returns the excess at the end of a step, as a share of that at its start: as it is, and as the step before
// predicts it. Both are 1 unless the step may come to a branch point.
func (w *traversal) predictedExcess(s step) (actual, predicted float64) {
	const (
		near     = 0.5 // of the multiplier to 1
		straight = 0.5 // a lesser slope shows that the steps resolve the turn
		mostLeft = 0.5 // of the excess
	)
	start := s.From.Info.excess()
	if w.previous.To == nil || w.sys.size < 3 || math.Abs(start) > near || s.From.Info.neutral() || math.Abs(slope(s.From)) < straight {
		return 1, 1
	}
	predicted = 1 + (1-w.previous.From.Info.excess()/start)*s.Length()/w.previous.Length()
	if !(predicted < mostLeft) || math.IsInf(predicted, 0) {
		return 1, 1
	}
	return s.To.Info.excess() / start, predicted
}

// leavesPrediction reports whether the multiplier leaves its course to 1 within a step.
func (w *traversal) leavesPrediction(s step) bool {
	const slack = 0.3 // of the predicted change
	actual, predicted := w.predictedExcess(s)
	return math.Abs(actual-predicted) > slack*(1-predicted)
}

// keepsToFamily refuses a step that strays, or that ends so near 1 that a leap would not show.
func (w *traversal) keepsToFamily(s step) bool {
	const distinct, short = 0.2, 1e-4
	actual, _ := w.predictedExcess(s)
	return s.Length() < short || math.Abs(actual) > distinct && !w.leavesPrediction(s)
}

// tip returns the point at which a step without a crossing meets another family, or nil. That is the tip of a
// pitchfork, or a period doubling seen from the doubled side: a multiplier touches 1, and the parameter turns back.
func (w *traversal) tip(s step) *point {
	const touches, sharp = 0.05, 1e-3 // distances of the multiplier from 1
	if w.leavesPrediction(s) && s.From.Info.fromOne() < sharp {
		return s.From // the turn is too sharp for any step
	}
	if slope(s.From)*slope(s.To) >= 0 || min(math.Abs(slope(s.From)), math.Abs(slope(s.To))) < slopeNoise {
		return nil
	}
	if tip := s.Root(slope); tip != nil && tip.Info.fromOne() < touches && w.measure(tip.Info) {
		return tip
	}
	return nil
}

// beyondTip is a share of the range that is more than the error of a tip.
const beyondTip = 2e-3

// endsAtJunction ends the family at a tip, beyond which it only repeats itself.
func (w *traversal) endsAtJunction(s step) bool {
	tip := w.tip(s)
	if tip == nil {
		return false
	}
	if tip != s.From {
		w.steps = append(w.steps, step{From: s.From, To: tip})
		w.add(tip.Info, s.From.Info.index().unstable)
	}
	w.junctions = append(w.junctions, tip.Info)
	// The family that it joins may be known from nowhere else. If it is stable, that is just beyond the tip.
	value := w.Vary.Value(w.share(tip.Info) + math.Copysign(beyondTip, slope(s.From)))
	w.pendingRuns = append(w.pendingRuns, runStarts{value, [][]float64{tip.Info.node(0)}})
	return true
}
