package branch

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// steepest is how many times further than its guess an equilibrium may lie from a branch point, and still belong to it.
const steepest = 100

// isProng reports whether a curve turns back because it has reached the tip of a pitchfork. It seeds the branch that goes
// straight through, along which an eigenvalue crosses and the point is located well.
func (s *search) isProng(c *curve, e event) bool {
	subspace, copies := s.group.Isotropy(near, e.position)
	moreSymmetric, normal := copies < c.copies, along(s.n, s.n+1)
	beyond := math.Copysign(beside/10, e.From.Tangent[c.dimension]) // where there are no prongs
	position := s.equilibria(s.ctx, subspace).settle(vector.Moved(e.position, beyond, normal), normal)
	if position == nil || !moreSymmetric && (distance(position, e.position) > steepest*beside/10 || s.known(position)) {
		return moreSymmetric
	}
	s.seeds = append(s.seeds, seed{position: position, subspace: subspace, copies: copies})
	return true
}

// branchOff seeds the branch that leaves a branch point across the plane normal to a direction. It returns the seed, or
// nil. A branch along which the parameter does not change is left out, as its equilibria are not isolated.
func (s *search) branchOff(origin, direction []float64, unstable int) *seed {
	const offset, rounding = 3 * near, 1e-13
	direction = vector.Scaled(1/floats.Norm(direction, math.Inf(1)), direction)
	subspace, copies := s.group.Isotropy(near/10, origin, direction)
	position := s.equilibria(s.ctx, subspace).settle(vector.Moved(origin, offset, direction), direction)
	if position == nil || distance(position, origin) > steepest*offset || math.Abs(position[s.n]-origin[s.n]) < rounding {
		return nil
	}
	found := seed{position: position, origin: origin, subspace: subspace, copies: copies, unstable: unstable}
	if s.n <= MaxDense || unstable == 0 {
		s.seeds = append(s.seeds, found)
	}
	return &found
}

// switchBranches seeds the other branches through a branch point whose kernel has the given orthonormal basis. It tells
// the type of a simple one from the sides that they lie on.
func (s *search) switchBranches(c *curve, e event, kernel [][]float64) (kind, criticality string) {
	tangent := vector.Normalised(c.expand(e.To.Tangent))
	var one, other *seed
	for _, direction := range axialDirections(kernel) {
		across := vector.Orthogonal(direction, tangent)
		one, other = s.branchOff(e.position, across, e.first), s.branchOff(e.position, vector.Scaled(-1, across), e.first)
	}
	switch {
	case len(kernel) > 1 || one == nil || other == nil || turns(e.step):
		return BranchPoint, ""
	case (one.position[s.n] > e.position[s.n]) != (other.position[s.n] > e.position[s.n]):
		return Transcritical, ""
	case (one.position[s.n] > e.position[s.n]) == (rises(e.To) == (e.To.Info.growth(e.first) > 0)):
		return Pitchfork, Supercritical // the new branches lie where the known one is less stable
	}
	return Pitchfork, Subcritical
}

// axialDirections returns directions in a kernel along which branches are likely to leave, as changes of position.
// By the equivariant branching lemma (Golubitsky, Stewart and Schaeffer, 1988) those are the most symmetric ones.
// They are the projections of one element, of two, and of the first k, and each pattern of values is given once.
func axialDirections(kernel [][]float64) (directions [][]float64) {
	const most = 64
	n := len(kernel[0])
	projections, pivot := make([][]float64, n), 0
	for i := range projections {
		projections[i] = make([]float64, n+1)
		for _, v := range kernel {
			floats.AddScaled(projections[i][:n], v[i], v)
		}
		if projections[i][i] > projections[pivot][pivot]+near/float64(n) {
			pivot = i
		}
	}
	var shapes [][]float64
	add := func(direction []float64) {
		if len(directions) == most || floats.Norm(direction, 2) < near {
			return
		}
		direction = vector.Normalised(direction)
		shape := make([]float64, n)
		for i := range shape {
			shape[i] = math.Abs(direction[i])
		}
		slices.Sort(shape)
		if !slices.ContainsFunc(shapes, func(other []float64) bool { return distance(shape, other) < near/10 }) {
			shapes, directions = append(shapes, shape), append(directions, direction)
		}
	}
	add(projections[pivot])
	sum := make([]float64, n+1)
	for _, projection := range projections {
		floats.Add(sum, projection)
		add(projection)
		add(sum)
		add(vector.Moved(projections[pivot], 1, projection))
		add(vector.Moved(projections[pivot], -1, projection))
	}
	return directions
}
