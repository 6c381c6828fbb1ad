package continuation_test

import (
	"context"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/phase/internal/continuation"
)

// An ellipse is x² + (y/height)² = 1. A solution's information is its x.
type ellipse struct{ height float64 }

type (
	point = continuation.Point[float64]
	step  = continuation.Step[float64]
)

func (e ellipse) Residual(dst, u []float64) { dst[0] = u[0]*u[0] + u[1]*u[1]/(e.height*e.height) - 1 }

func (e ellipse) Linearize(u, border []float64) newton.Linear {
	return continuation.Dense(mat.NewDense(2, 2, []float64{2 * u[0], 2 * u[1] / (e.height * e.height), border[0], border[1]}))
}

func (e ellipse) Analyze(u []float64) (float64, bool) { return u[0], true }

func top(height float64) (*point, continuation.Settings[float64]) {
	start := continuation.Correct[float64](ellipse{height}, []float64{0, 1.1 * height}, []float64{1, 0}, continuation.Tight)
	return start, continuation.Settings[float64]{First: 0.01, Longest: 0.2, Shortest: 1e-9, Bend: 0.2, Tolerance: 1e-9, Steps: 1000, Loops: true}
}

func TestAnEllipseClosesAfterTwoFolds(t *testing.T) {
	for _, height := range []float64{1, 0.01, 5} {
		start, settings := top(height)
		var folds, crossings []float64
		end := continuation.Follow(t.Context(), start, settings, func(s step) bool {
			if p := s.Root(func(p *point) float64 { return p.Tangent[0] }); p != nil {
				folds = append(folds, p.Info)
			}
			for _, part := range s.Changes(func(s step) bool { return (s.From.Info < 0.5) != (s.To.Info < 0.5) }, 1e-7) {
				crossings = append(crossings, part.To.Info)
			}
			return true
		})
		if end != continuation.Closed || len(folds) != 2 || math.Abs(folds[0]-1)+math.Abs(folds[1]+1) > 1e-12 {
			t.Errorf("height %g: end %d, folds at %v", height, end, folds)
		}
		if len(crossings) != 2 || math.Abs(crossings[0]-0.5)+math.Abs(crossings[1]-0.5) > 2e-7 {
			t.Errorf("height %g: x = 0.5 is crossed at %v", height, crossings)
		}
	}
}

func TestTheLastStepEndsOnTheEdge(t *testing.T) {
	start, settings := top(1)
	settings.Outside = func(p *point) float64 { return -0.6 - p.U[0] }
	var last *point
	end := continuation.Follow(t.Context(), start.Reversed(), settings, func(s step) bool { last = s.To; return true })
	if end != continuation.Left || math.Hypot(last.U[0]+0.6, last.U[1]-0.8) > 1e-9 {
		t.Errorf("end %d at %v", end, last.U)
	}
}

func TestFollowingIsCancelled(t *testing.T) {
	start, settings := top(1)
	ctx, cancel := context.WithCancel(t.Context())
	if end := continuation.Follow(ctx, start, settings, func(step) bool { cancel(); return true }); end != continuation.Cancelled {
		t.Errorf("end %d", end)
	}
}
