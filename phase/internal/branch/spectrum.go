package branch

import (
	"context"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/dynsim/dynsim/internal/numeric/delay"
	"github.com/dynsim/dynsim/internal/numeric/krylov"
)

// A spectrum holds eigenvalues by falling real part: all of them, or at least those up to the first that is stable.
type spectrum struct {
	values []complex128
	// noise is the real part that cannot be told from 0.
	noise float64
	// unstable counts the real parts above the noise, and notStable those that are not below it.
	unstable, notStable int
	// truncated means that there are more unstable eigenvalues than were looked for.
	truncated bool
}

func newSpectrum(values []complex128, noise float64) *spectrum {
	s := &spectrum{values: slices.SortedFunc(slices.Values(values), krylov.Compare), noise: noise}
	for _, value := range values {
		if real(value) > noise {
			s.unstable++
		}
		if real(value) >= -noise {
			s.notStable++
		}
	}
	return s
}

// stable allows a real eigenvalue that is lost in the noise, as that for the position of a bump on a ring is.
func (s *spectrum) stable() bool {
	for _, value := range s.values[:s.notStable] {
		if cmplx.Abs(value) > 2*s.noise {
			return false
		}
	}
	return true
}

// growth returns the real part of eigenvalue k, or -Inf if that is too stable to have been found.
func (s *spectrum) growth(k int) float64 {
	if k >= len(s.values) {
		return math.Inf(-1)
	}
	return real(s.values[k])
}

func radius(values []complex128) float64 { return cmplxs.Norm(values, math.Inf(1)) }

// spectrum returns the eigenvalues of the linearisation, or nil.
func (l *linearisation) spectrum(ctx context.Context) *spectrum {
	if l.delays != nil {
		return l.characteristicRoots(ctx)
	} else if l.n > MaxDense {
		return l.leadingSpectrum(ctx)
	}
	const noise = 1e-10 // of the spectral radius: ten times the tolerance of a position
	l.work += 25*math.Pow(float64(l.n), 3) + stepOverhead
	values := krylov.Eigenvalues(l.matrix().Slice(0, l.n, 0, l.n))
	if values == nil {
		return nil
	}
	return newSpectrum(values, noise*radius(values))
}

// characteristicRoots asks for one more root than were not stable last time, since those further left cost far more.
func (l *linearisation) characteristicRoots(ctx context.Context) *spectrum {
	const noise, nodes = 1e-8, 15 // the nodes of a typical discretisation of the past
	roots, ok := delay.Equation{Size: l.n, Terms: l.terms()}.Roots(ctx, l.rootsNotStable+1)
	if l.work += 25*math.Pow(nodes*float64(min(l.n, mostUnstable)), 3) + 1e3*float64(l.n*l.n); !ok {
		return nil
	}
	var values []complex128
	for _, root := range roots {
		values = append(values, root.Value)
	}
	s := newSpectrum(values, noise*cmplx.Abs(values[0]))
	if s.truncated = s.notStable > mostUnstable; !s.truncated && s.notStable == len(values) && l.rootsNotStable < mostUnstable {
		l.rootsNotStable = mostUnstable
		return l.characteristicRoots(ctx)
	}
	l.rootsNotStable = min(s.notStable, mostUnstable)
	return s
}

// stepOverhead is the work of a step in the smallest system.
const stepOverhead = 1e5

func (l *linearisation) leadingSpectrum(ctx context.Context) *spectrum {
	const mostVectors = 500
	size := l.size()
	values, work := krylov.Unstable(ctx, func(dst, v []float64) { copy(dst, l.times(v)) }, l.n, mostUnstable, mostVectors, size)
	if l.work += work; values == nil {
		return nil
	}
	s := newSpectrum(values, krylov.Resolution*size)
	s.truncated = s.notStable > mostUnstable
	return s
}
