package orbit

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/continuation"
)

// A crossing is a point at which multipliers pass through the unit circle. It has no type if they jump over it.
type crossing struct {
	*point
	kind   Type
	rank   int // of the first such multiplier, which is the number that are unstable on both sides
	within step
}

// slope returns the part of the tangent that belongs to the last parameter.
func slope(at *point) float64 { return at.Tangent[len(at.Tangent)-1] }

// A mesh leaves about slopeNoise in the parameter's part of a tangent, and beside a canard some ten times that. The
// sign of a clearSlope is beyond doubt.
const slopeNoise, clearSlope = meshTolerance, 100 * meshTolerance

// crossings locates those of a step, in order. Each is a root of the growth of the multiplier whose rank is at stake.
func (t *tracker) crossings(s step) (found []crossing) {
	const narrowest, mostParts = 1e-5, 24
	parts := []step{s}
	for i := 0; i < len(parts); i++ {
		for part := parts[i]; len(parts) < mostParts && mayHideCrossings(part) && part.Length() > narrowest; part = parts[i] {
			middle := continuation.Correct(part.To.Problem, part.Interpolate(offCentre), part.Chord(), tolerance/10)
			if middle == nil {
				break
			}
			parts = slices.Replace(parts, i, i+1, step{From: part.From, To: middle}, step{From: middle, To: part.To})
		}
		found = append(found, countedCrossings(parts[i])...)
	}
	for i, c := range found {
		found[i].kind = t.classify(c)
	}
	return found
}

// countedCrossings locates those that change the number of unstable multipliers between the ends of a step.
func countedCrossings(s step) (found []crossing) {
	before, after := s.From.Info.index().unstable, s.To.Info.index().unstable
	for rank := min(before, after); rank < max(before, after); rank++ {
		if max(math.Abs(s.From.Info.growth(rank)), math.Abs(s.To.Info.growth(rank))) < neutral {
			continue
		}
		const together = 1e-4 // multipliers that cross at once, as a complex pair or by symmetry
		if len(found) > 0 && math.Abs(found[len(found)-1].Info.growth(rank)) < together {
			continue
		}
		width := tolerance / max(steepness(s, rank)/gentle, 1) // less where the multiplier changes quickly
		root := s.RootWithin(func(at *point) float64 { return at.Info.growth(rank) }, width)
		if root == nil {
			root = slices.MinFunc([]*point{s.From, s.To}, func(a, b *point) int {
				return cmp.Compare(math.Abs(a.Info.growth(rank)), math.Abs(b.Info.growth(rank)))
			})
		}
		if rank >= len(root.Info.multipliers) {
			break
		}
		found = append(found, crossing{point: root, rank: rank, within: s})
	}
	slices.SortFunc(found, func(a, b crossing) int {
		return cmp.Compare(floats.Distance(a.U, s.From.U, 2), floats.Distance(b.U, s.From.U, 2))
	})
	for i := 1; i < len(found); i++ { // so that each has a step of its own
		guess := vector.Between(found[i-1].U, found[i].U, 0.5)
		if middle := continuation.Correct(s.To.Problem, guess, s.Chord(), tolerance/10); middle != nil {
			found[i-1].within.To, found[i].within.From = middle, middle
		}
	}
	return found
}

// mayHideCrossings reports whether a step may hold crossings that cancel in the count.
func mayHideCrossings(s step) bool {
	const near, leap = 2, 2 // in powers of e: a multiplier near the unit circle must be watched in small steps
	from, to := s.From.Info, s.To.Info
	// A large system's lists differ in length, and what one leaves out is stable.
	for rank := range max(min(len(from.multipliers), len(to.multipliers)), from.index().unstable, to.index().unstable) {
		before, after := from.growth(rank), to.growth(rank)
		if len(from.multipliers) > 1 && math.Abs(after-before) > leap && (before*after < 0 || min(math.Abs(before), math.Abs(after)) < near) {
			return true
		}
	}
	before, after := from.index(), to.index()
	if before.unstable != after.unstable {
		return false
	}
	return before != after && !to.neutral() || turnsTwice(s)
}

// turnsTwice reports whether Hermite's cubic for the parameter has two folds within a step.
func turnsTwice(s step) bool {
	last := len(s.To.U) - 1
	first, second, mean := slope(s.From), slope(s.To), (s.To.U[last]-s.From.U[last])/s.Length()
	if first*second <= 0 || min(math.Abs(first), math.Abs(second)) < slopeNoise {
		return false
	}
	// The cubic's slope has the Bernstein coefficients first, middle and second.
	middle := 3*mean - first - second
	return middle*first < 0 && middle*middle > first*second
}

// classify names a crossing by its multiplier, which is also the check that it is one.
func (t *tracker) classify(c crossing) Type {
	const nearSingular = 0.1 // Newton's method may fail before it gets nearer to a branch point
	kind, off := kindOf(c.Info.multipliers[c.rank]), math.Abs(c.Info.growth(c.rank))
	if kind == Fold {
		kind = t.foldOrBranch(c.within)
	}
	// On too stiff a mesh, the multipliers of a canard have their signs by chance.
	const moving = 0.02 // a lesser slope is that of a canard
	onCanard := math.Abs(slope(c.point)) < moving || steepness(c.within, c.rank) > gentle
	if kind != Fold && onCanard && c.Info.tooStiff() {
		return ""
	}
	if off < critical || kind == BranchPoint && off < nearSingular {
		return kind
	}
	return ""
}

// foldOrBranch names the passage of a multiplier through 1 within a step, or leaves it without a type. There are two
// separate tests. The parameter turns back only at a fold, but that does not show where it all but stands. The
// determinant of the Jacobian, bordered by the tangent, changes its sign only at a branch point (Keller 1977), but not
// if two multipliers pass at once. Where both tests apply, they must agree.
func (t *tracker) foldOrBranch(s step) Type {
	turn, flip := 0.0, 0.0 // each is negative for a change of sign, and 0 if its test does not apply
	if s.From.Info.index().positive != s.To.Info.index().positive {
		flip = t.orientation(s.From) * t.orientation(s.To)
	}
	if least := min(math.Abs(slope(s.From)), math.Abs(slope(s.To))); least > clearSlope || flip == 0 && least > slopeNoise {
		turn = slope(s.From) * slope(s.To)
	}
	switch fold, branch := turn < 0 || flip > 0, turn > 0 || flip < 0; {
	case fold == branch:
		return ""
	case fold:
		return Fold
	}
	return BranchPoint
}

// orientation returns the sign of the bordered Jacobian's determinant, or 0. Only those of one problem compare.
func (t *tracker) orientation(at *point) float64 {
	if at.Problem.Linearize(at.U, at.Tangent) == nil {
		return 0
	}
	return t.scheme.determinantSign()
}

// interpolate returns the cycle of a crossing more exactly, by Lagrange's inverse interpolation between cycles on both
// sides of it, from a finer mesh. Those keep their distance from a branch point, where Newton's method is singular.
func (t *tracker) interpolate(c crossing) *cycle {
	const (
		regular, singular = 1e-4, 1e-2 // the spacing of the cycles
		mostGrowth        = 0.01       // between two of them
		reach             = 10         // how far the root may lie from the first, in spacings
	)
	centre := &point{Problem: c.Problem, U: c.U, Tangent: c.within.Chord(), Info: c.Info}
	if durations := t.scheme.finer(c.Info); durations != nil {
		centre = t.restate(centre, 0, durations)
	} else if c.kind != BranchPoint {
		return c.Info
	}
	spacing, offsets := regular, []float64{-1, 1}
	if c.kind == BranchPoint {
		spacing, offsets = singular, []float64{-2, -1, 1, 2}
	}
	spacing = min(spacing, mostGrowth/steepness(c.within, c.rank))
	var sides []*point
	for _, offset := range offsets {
		side := continuation.Correct(centre.Problem, vector.Moved(centre.U, offset*spacing, centre.Tangent), centre.Tangent, tolerance/100)
		if side == nil || !t.scheme.verify(side.Info) {
			return c.Info
		}
		sides = append(sides, side)
	}
	u := make([]float64, len(centre.U))
	for _, side := range sides {
		weight := 1.0
		for _, other := range sides {
			if other != side {
				weight /= 1 - side.Info.growth(c.rank)/other.Info.growth(c.rank)
			}
		}
		floats.AddScaled(u, weight, side.U)
	}
	p := sides[0].Info.problem
	exact := &cycle{solution: p.decode(&solution{}, u), problem: p, multipliers: c.Info.multipliers}
	if !(floats.Distance(u, centre.U, 2) < reach*spacing) || !t.measure(exact) {
		return c.Info
	}
	return exact
}

// gentle bounds the steepness away from canards.
const gentle = 100

// steepness returns how fast the growth of a multiplier changes along a step.
func steepness(s step, rank int) float64 {
	return math.Abs(s.To.Info.growth(rank)-s.From.Info.growth(rank)) / s.Length()
}
