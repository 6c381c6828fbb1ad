package phase

import (
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// withPlane is withCrossing for a plane, whose normal and level are two more inputs.
func withPlane(sys *model.System) *model.System {
	normal, level := expr.Var("normal", expr.Shape{sys.Size()}), expr.Var("level", nil)
	marked := withCrossing(sys, expr.Sub(expr.Sum(expr.Mul(normal, expr.Flatten(sys.Vars()...))), level))
	marked.Inputs = append(slices.Clone(sys.Inputs),
		model.Input{Name: "normal", Var: normal, Default: make([]float64, sys.Size())}, model.Input{Name: "level", Var: level, Default: []float64{0}})
	return marked
}

// A returnMap takes a state on a plane across a cycle to where its run comes back, both as offsets from the guess in
// its units. Unlike the flow over a fixed time, it is smooth for a relaxation oscillation, and it takes in resets and
// jumps of the rates.
type returnMap struct {
	*seeker
	in     *ode.Integrator
	guess  *cycle
	along  []float64 // the unit normal, among offsets
	inputs []float64
	// time is that of the last return, and sooner that of an earlier one to the very same state, or 0.
	time, sooner float64
}

func (m *returnMap) state(offset []float64) []float64 {
	return moved(m.guess.state, 1, floats.MulTo(make([]float64, len(offset)), offset, m.guess.unit))
}

// of returns nil if the run does not come back in about the period.
func (m *returnMap) of(offset []float64) []float64 {
	return m.by(offset, func(end float64) error { return m.in.Advance(m.ctx, end) })
}

// fragile reports whether the time of return changes when the run is shaken a little more than the solver does.
func (m *returnMap) fragile(offset []float64, period float64) bool {
	const shakes, size = 24, 1e-10
	random := rand.New(rand.NewPCG(7, 7))
	image := m.by(offset, func(end float64) error {
		for range shakes {
			if err := m.in.AdvanceBy(m.ctx, end/shakes); err != nil {
				return err
			}
			x := m.in.State(nil, 0)
			for i := range x {
				x[i] *= 1 + size*random.NormFloat64()
			}
			m.in.SetState(0, x)
		}
		return nil
	})
	return image == nil || math.Abs(m.time/period-1) > 1e-3
}

// by is the map for some way to advance the run to a time.
func (m *returnMap) by(offset []float64, advance func(end float64) error) (image []float64) {
	start, period := m.state(offset), m.guess.period
	m.sooner = 0
	m.in.OnEvent = func(_ int, e ode.Event) error {
		if e.Index < len(m.System.Events) || e.T < 1e-3*period {
			return nil
		}
		x := m.in.State(nil, 0)
		if m.sooner == 0 && e.T < 0.6*period && within(x, start, m.guess.unit, 1e-6) {
			m.sooner = e.T
		}
		if e.T < 0.8*period || !within(x, start, m.guess.unit, 0.2) {
			return nil
		}
		image, m.time = difference(x, m.guess.state), e.T
		floats.Div(image, m.guess.unit)
		floats.AddScaled(image, -floats.Dot(image, m.along), m.along)
		return errEnough
	}
	m.in.Reset(0, ode.Start{State: start, Inputs: m.inputs})
	if !errors.Is(advance(1.5*period), errEnough) {
		return nil
	}
	return image
}

// mostDirections is the size of the subspace in which a return map is linearised.
const mostDirections = 24

// linearise returns orthonormal directions in the plane, and the derivative of the map among them.
// They are Arnoldi's, from the given one, so a few serve a large system.
func (m *returnMap) linearise(offset, first []float64) (basis [][]float64, slopes *mat.Dense) {
	size, random := min(len(offset)-1, mostDirections), rand.New(rand.NewPCG(2, 2))
	var images [][]float64
	for v := slices.Clone(first); len(basis) < size; {
		before := floats.Norm(v, 2)
		for range 2 {
			for _, b := range append(slices.Clip(basis), m.along) {
				floats.AddScaled(v, -floats.Dot(v, b), b)
			}
		}
		if !(floats.Norm(v, 2) > 1e-6*before) {
			for i := range v {
				v[i] = random.NormFloat64()
			}
			continue
		}
		floats.Scale(1/floats.Norm(v, 2), v)
		basis = append(basis, v)
		v = m.derivative(offset, v)
		if v == nil {
			return nil, nil
		}
		images = append(images, slices.Clone(v))
	}
	slopes = mat.NewDense(size, size, nil)
	slopes.Apply(func(i, j int, _ float64) float64 { return floats.Dot(basis[i], images[j]) }, slopes)
	return basis, slopes
}

// derivative returns that of the map in a direction by central differences, or nil. The differences shrink if their two
// runs take different times, as they do on either side of a saddle.
func (m *returnMap) derivative(offset, direction []float64) []float64 {
	for _, h := range []float64{1e-5, 1e-7} {
		ahead := m.of(moved(offset, h, direction))
		time := m.time
		if behind := m.of(moved(offset, -h, direction)); ahead != nil && behind != nil && math.Abs(m.time/time-1) < 0.05 {
			return scaled(0.5/h, difference(ahead, behind))
		}
	}
	return nil
}

// shoot refines a guess by Newton's method on the return map. It returns nil unless it finds a cycle, stable or
// neutral, within reach of the guess.
func (s *seeker) shoot(guess *cycle, reach float64) *cycle {
	in, err := s.precise()
	normal := s.normal(guess.state, guess.unit)
	if err != nil || !finite.All(normal) {
		return nil
	}
	m := &returnMap{seeker: s, in: in.Clone(), guess: guess, along: floats.MulTo(make([]float64, len(normal)), normal, guess.unit)}
	m.inputs, m.in.MaxSteps = slices.Concat(s.inputs, normal, []float64{floats.Dot(normal, guess.state)}), 200_000
	offset, last := make([]float64, len(normal)), math.Inf(1)
	for range 12 {
		image := m.of(offset)
		if image == nil {
			return nil
		}
		c := &cycle{state: m.state(offset), period: m.time, unit: guess.unit}
		residual := difference(image, offset)
		size := floats.Norm(residual, math.Inf(1))
		closed := size < 1e-10 || size < 1e-7 && size > last/4
		if closed && m.sooner > 0 {
			c.period = m.sooner
			return s.shoot(c, reach)
		}
		c.fragile = closed && m.fragile(offset, c.period)
		if c.fragile || len(offset) == 1 {
			return c
		}
		basis, slopes := m.linearise(offset, residual)
		if basis == nil || !closed && size > last {
			return nil
		}
		c.multipliers = multipliers(slopes)
		if c.leading() > 2 || closed && c.leading() > 1+neutralBand {
			return nil
		} else if closed || size < 1e-7 && c.neutral() { // Newton's method cannot do better along a family of cycles
			return c
		}
		last = size
		if !newtonStep(offset, residual, basis, slopes) || floats.Norm(offset, math.Inf(1)) > reach {
			return nil
		}
	}
	return nil
}

func newtonStep(offset, residual []float64, basis [][]float64, slopes *mat.Dense) bool {
	step := mat.NewVecDense(len(basis), nil)
	for i, b := range basis {
		slopes.Set(i, i, slopes.At(i, i)-1)
		step.SetVec(i, -floats.Dot(b, residual))
	}
	if step.SolveVec(slopes, step) != nil {
		return false
	}
	for i, b := range basis {
		floats.AddScaled(offset, step.AtVec(i), b)
	}
	return true
}

// multipliers returns the eigenvalues by falling magnitude.
func multipliers(slopes *mat.Dense) []complex128 {
	var eigen mat.Eigen
	if !eigen.Factorize(slopes, mat.EigenNone) {
		return []complex128{cmplx.Inf()}
	}
	values := eigen.Values(nil)
	slices.SortStableFunc(values, func(a, b complex128) int { return byMagnitude(b, a) })
	return values
}
