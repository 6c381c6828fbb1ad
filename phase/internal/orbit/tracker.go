package orbit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/phase/internal/continuation"
)

type (
	point = continuation.Point[*cycle]
	step  = continuation.Step[*cycle]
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

// offCentre is the share at which a step or a gap is cut, since the middle of a symmetric one is singular.
const offCentre = 0.47

// nearEdge is how near to the edge of a range a curve must come, as a share of it.
const nearEdge = 1e-5

// A tracker holds what stays the same along a curve of cycles.
type tracker struct {
	ctx    context.Context
	sys    *System
	scheme scheme
	runs   *runner // of the search
	field  *field.Field
	shown  *field.Function // or nil
	widths []float64       // of the region, which say only how the elements compare
	varied []continuation.Parameter
	// zoom gives more weight to the parameters, for a family that spans little of their range.
	zoom float64
	// withConditions adds to a problem what else the curve must meet.
	withConditions func(*problem) continuation.Problem[*cycle]
	// prepare, unless it is nil, may exchange a point for another before a step is taken from it.
	prepare func(*point) *point
	// admits, unless it is nil, may refuse a step.
	admits func(step) bool
}

func (s *System) tracker(ctx context.Context, widths []float64, varied ...continuation.Parameter) *tracker {
	plain := func(p *problem) continuation.Problem[*cycle] { return p }
	return &tracker{ctx: ctx, sys: s, scheme: s.scheme(ctx, varied), runs: &runner{ctx: ctx}, field: s.field(), widths: widths, varied: varied, zoom: 1, withConditions: plain}
}

// spent returns the share that has been used of the work that one study may take.
func (t *tracker) spent() float64 { return t.scheme.spent() + t.sys.shareOfBudget(t.runs.work) }

// problemOn returns the problem around a base that has the extent of a cycle.
func (t *tracker) problemOn(base *solution, c *cycle) *problem {
	extent := c.extent()
	scale := Scale(extent, t.widths)
	p := newProblem(t.scheme, base, scaledNorm(extent, scale), scale, t.varied)
	floats.Scale(t.zoom, p.weights[p.stretchIndex()+1:])
	return p
}

// problemAt returns the problem around a guess, or nil.
func (t *tracker) problemAt(guess *solution) *problem {
	c := &cycle{solution: guess}
	if guess == nil || !t.measure(c) {
		return nil
	}
	return t.problemOn(guess, c)
}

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
