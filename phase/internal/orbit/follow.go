package orbit

import (
	"cmp"
	"math"
	"slices"

	"github.com/dynsim/dynsim/phase/internal/continuation"
)

// Lengths among the unknowns of a problem, where the cycle's extent is 1.
const (
	// A sine wave has the length 0.35, so the longest step cannot shrink one through 0.
	firstStep, longestStep, shortestStep = 0.1, 0.25, 1e-6
	shortStep                            = 1e-3 // which is not worth halving to see what happens within it
	tolerance                            = 1e-6
	mostBend                             = 0.6 // radians
	mostSteps                            = 1500
)

// nearEdge is how near to the edge of a range a curve must come, as a share of it.
const nearEdge = 1e-5

// adapt restates a point on a better mesh, without correcting it. It returns nil if that fails.
func (t *tracker) adapt(at *point) *point {
	start, durations := t.scheme.remesh(at.Info)
	return t.restate(at, start, durations)
}

func (t *tracker) restate(at *point, start float64, durations []float64) *point {
	base := transfer(t.scheme, at.Info.solution, start, durations)
	if base == nil || !t.measure(at.Info) {
		return nil
	}
	next := t.problemOn(base, at.Info)
	tangent := at.Info.problem.carry(at.Tangent, at.U, next, start)
	if tangent == nil {
		return nil
	}
	next.slideAlong(tangent)
	return &point{Problem: t.withConditions(next), U: next.origin(), Tangent: tangent, Info: at.Info}
}

// settle corrects a point on better meshes until one suits it, or returns nil.
func (t *tracker) settle(at *point) *point {
	const rounds, suits = 5, 4 * meshTolerance
	for range rounds {
		if at = t.adapt(at); at == nil {
			return nil
		}
		if at = continuation.Correct(at.Problem, at.U, at.Tangent, tolerance); at == nil {
			return nil
		}
		if !slices.ContainsFunc(at.Info.errors, func(e float64) bool { return e > suits }) {
			break
		}
	}
	if !t.passesCheck(at.Info) {
		return nil
	}
	return at
}

// checked returns a point, on a better mesh if it needs one to pass the check, or nil.
func (t *tracker) checked(at *point) *point {
	if at == nil || t.passesCheck(at.Info) {
		return at
	}
	return t.settle(at)
}

// polish returns a point's cycle from a finer mesh, where the scheme has one.
func (t *tracker) polish(at *point) *cycle {
	if fine := t.refined(at); fine != nil {
		return fine.Info
	}
	return at.Info
}

// follow takes steps from a point until visit returns false or a parameter leaves its range.
func (t *tracker) follow(start *point, visit func(step) bool) continuation.End {
	settings := continuation.Settings[*cycle]{
		First: firstStep, Longest: longestStep, Shortest: shortestStep, Bend: mostBend, Tolerance: tolerance, Steps: mostSteps,
		Accept:  t.accepts,
		Outside: t.outside,
	}
	const long = 1e3 * meshTolerance
	var last step
	settings.Adapt = func(at *point) *point {
		if t.prepare != nil {
			at = t.prepare(at)
		}
		// A new mesh that has errors moves the point off the curve by about those, which only a long step can ignore.
		if last.Length() < long && at.Info.errors != nil {
			return t.settle(at)
		}
		return t.adapt(at)
	}
	for {
		last = step{}
		end := continuation.Follow(t.ctx, start, settings, func(s step) bool {
			last = s
			settings.Steps--
			return t.measure(s.To.Info) && visit(s) && t.spent() < 1
		})
		reached := cmp.Or(last.To, start)
		switch {
		case end == continuation.Stopped && t.spent() >= 1:
			return continuation.Exhausted
		case end == continuation.Left && t.outside(reached) < -nearEdge && settings.First > shortestStep:
			// The edge itself may be singular, as it is where a coupling is 0. Shorter steps come near it.
			start, settings.First = reached, min(settings.First, settings.Longest)/2
			settings.Longest = settings.First
		case end == continuation.Stalled && last.To != nil:
			// The error of a mesh can make the curve too rough to follow.
			if start = t.refined(last.To); start == nil {
				return end
			}
			settings.First = max(last.Length(), shortStep)
		default:
			return end
		}
	}
}

// accepts refuses a step that changes the number of resets, as it has leapt to another family. Shooting
// cannot solve inside a long step over which a multiplier leaps through the unit circle, so that is refused too.
func (t *tracker) accepts(s step) bool {
	const leap = 4 // in powers of e
	if before, after := s.From.Info.growth(0), s.To.Info.growth(0); !t.sys.smooth && before*after < 0 && math.Abs(after-before) > leap && s.Length() > shortStep {
		return false
	}
	return t.passesCheck(s.To.Info) && s.To.Info.resets == s.From.Info.resets && (t.admits == nil || t.admits(s))
}

// refined returns a point on a finer mesh, or nil if the scheme has none or that fails.
func (t *tracker) refined(at *point) *point {
	durations := t.scheme.finer(at.Info)
	if durations == nil || len(durations) > 2*mostIntervals {
		return nil
	}
	fine := t.restate(at, 0, durations)
	if fine = continuation.Correct(fine.Problem, fine.U, fine.Tangent, tolerance); fine == nil || !t.passesCheck(fine.Info) {
		return nil
	}
	return fine
}

// outside is positive where a parameter has left its range.
func (t *tracker) outside(at *point) float64 {
	excess := math.Inf(-1)
	for _, parameter := range t.varied {
		excess = max(excess, math.Abs(parameter.Share(at.Info.inputs[parameter.Input])-0.5)-0.5)
	}
	return excess
}
