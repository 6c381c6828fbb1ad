// Package newton solves nonlinear equations by a damped Newton's method.
package newton

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// A Problem is a system of equations, with a way to solve their linearisation.
type Problem struct {
	// Residual sets dst, which has the length of x, to what should be 0. NaN marks a point that is out of bounds.
	Residual func(dst, x []float64)
	// Linearize takes the Jacobian at x, where Residual has just been called. It returns nil if that is not usable.
	Linearize func(x []float64) Linear
	// Scale is the size of a large change in each unknown, and 1 if it is nil. Steps are measured in it.
	Scale []float64
}

// A Linear overwrites a right-hand side with the solution of a linear system, and reports whether it found one.
// It need only work until the next linearisation.
type Linear func(x []float64) bool

func (solve Linear) into(step, residual []float64) bool {
	copy(step, residual)
	return solve(step)
}

// A Solver holds the settings of the method, and its work space. It serves one goroutine, and may be used for many problems.
type Solver struct {
	// Tolerance is the size of a step that ends the search. With 0, the search goes on until rounding stops it.
	Tolerance float64
	// Jacobians limits the linearisations.
	Jacobians int
	// MinDamping is the least share of a step that is tried. With 1, every step is taken whole, and with 0 it is 1/1024.
	MinDamping float64
	// MaxStep, unless it is 0, shortens longer steps.
	MaxStep float64
	// Reuse is the contraction below which a Jacobian is kept. With 0 it is 0.01, so that each further step gains two digits.
	Reuse float64

	linear                      Linear
	residual, step, next, trial []float64
}

// Result says how a search ended.
type Result struct {
	Converged bool
	Jacobians int
	// Step is the size of the last step that was proposed, which estimates the remaining error.
	Step float64
	// Contraction is the size of the second step over that of the first. It measures how good the start was.
	Contraction float64
}

const (
	defaultMinDamping = 1.0 / 1024
	defaultReuse      = 0.01
)

// Solve moves x towards a root, and leaves it at the best point that it reached. A step is accepted
// if the one that would follow, by the same Jacobian, is shorter. That is Deuflhard's natural
// monotonicity test (Newton Methods for Nonlinear Problems, 2004), which needs no weights for the equations.
func (s *Solver) Solve(ctx context.Context, p Problem, x []float64) (r Result) {
	if n := len(x); len(s.step) != n {
		s.residual, s.step, s.next, s.trial = make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	}
	r.Step = math.Inf(1)
	p.Residual(s.residual, x)
	for reuse := false; ctx.Err() == nil; {
		if !reuse {
			if r.Jacobians >= s.Jacobians || !finite.All(s.residual) {
				break
			}
			r.Jacobians++
			if s.linear = p.Linearize(x); s.linear == nil || !s.linear.into(s.step, s.residual) {
				break
			}
		}
		if r.Step = p.size(s.step); r.Step <= s.Tolerance {
			floats.Sub(x, s.step)
			r.Converged = true
			break
		}
		next, damping := s.lineSearch(p, x, r.Step)
		if r.Contraction == 0 {
			r.Contraction = next / r.Step
		}
		if damping == 0 && !reuse {
			break
		}
		if damping == 0 { // the old Jacobian has gone stale
			p.Residual(s.residual, x)
			reuse = false
			continue
		}
		copy(x, s.trial)
		s.step, s.next = s.next, s.step
		reuse = damping == 1 && (next <= cmp.Or(s.Reuse, defaultReuse)*r.Step || next <= s.Tolerance)
	}
	return r
}

// lineSearch halves the step until it passes the test, and returns the size of the next one. The damping is 0 if none did.
func (s *Solver) lineSearch(p Problem, x []float64, size float64) (next, damping float64) {
	damping, next = 1, math.Inf(1)
	if s.MaxStep > 0 {
		damping = min(1, s.MaxStep/size)
	}
	for least := damping * cmp.Or(s.MinDamping, defaultMinDamping); damping >= least && damping > 0; damping /= 2 {
		floats.AddScaledTo(s.trial, x, -damping, s.step)
		if floats.Equal(s.trial, x) {
			break
		}
		p.Residual(s.residual, s.trial)
		if finite.All(s.residual) && s.linear.into(s.next, s.residual) {
			if next = p.size(s.next); next < size {
				return next, damping
			}
		}
	}
	return next, 0
}

// size is the root mean square of a step, in the scale of each unknown.
func (p Problem) size(step []float64) float64 {
	size := 0.0
	for i, v := range step {
		if p.Scale != nil {
			v /= p.Scale[i]
		}
		size += v * v
	}
	return math.Sqrt(size / float64(len(step)))
}
