package basin

import (
	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// onContinuum returns the rest beside x if there are others a stride away, or else nil. The projection of a generic step
// gives a direction along the set, and two more take that: a short one that cannot reach another isolated rest, and a long one.
func (r *restFinder) onContinuum(x []float64, fastest float64) []float64 {
	const short, leastShare = stride * stride, 1e-3 // the second is that of a generic direction along any given one
	rest := r.project(x, narrow, fastest)
	if rest == nil {
		return nil
	}
	for _, side := range []float64{1, -1} {
		along := vector.Scaled(side, r.directions[0])
		stays := func(length, share float64) bool {
			next := r.project(vector.Moved(rest, length/r.flow.Norm(along), along), 2*stride, fastest)
			if next != nil {
				along = vector.Difference(next, rest)
			}
			return next != nil && r.flow.Norm(along) > share*length
		}
		if stays(short, leastShare) && stays(short, 0.5) && stays(stride, 0.5) {
			return rest
		}
	}
	return nil
}

// walk returns the rests of a walk from one to another, or nil. Each step goes straight towards the goal and is projected back,
// so it fails at a gap, but also where the set bends away.
func (r *restFinder) walk(from, to []float64, fastest float64) (rests [][]float64) {
	const mostSteps, leastProgress = 8 / stride, 0.01 * stride
	remaining := func(x []float64) float64 {
		way := r.flow.Difference(to, x)
		return floats.Norm(floats.DivTo(way, way, r.flow.Unit), 2)
	}
	for range int(mostSteps) {
		gap := r.flow.Distance(from, to)
		if rests = append(rests, from); gap <= stride {
			return rests
		}
		next := r.project(vector.Moved(from, stride/gap, r.flow.Difference(to, from)), 1.5*stride, fastest)
		if next == nil || remaining(next) > remaining(from)*(1-leastProgress/gap) {
			break
		}
		from = next
	}
	return nil
}
