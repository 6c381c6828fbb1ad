package equilibrium

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/model"
)

// A SlowPoint is a local minimum of the speed at which the system does not quite rest, such as two equilibria leave
// behind when they have met and vanished. Runs linger near it.
type SlowPoint struct {
	State []float64
	// Speed is the Euclidean length of the rate.
	Speed float64
	// Eigenvalues are those of the Jacobian, as for a [Point]. One of them is 0.
	Eigenvalues []complex128
}

// compileSpeed returns the function that gives half the squared speed and then its gradient, or nil if there is none.
func compileSpeed(sys *model.System) *field.Function {
	defer expr.Catch(new(error)) // a Go function may have no adjoint, and Newton's method serves without the speed
	rates := expr.Flatten(sys.Rates()...)
	half := expr.Scale(0.5, expr.Sum(expr.Mul(rates, rates)))
	speed, _ := field.Compile(sys, append([]*expr.Node{half}, expr.Gradients(half, sys.Vars()...)...)...)
	return speed
}

// A descent minimises the squared speed (Sussillo and Barak 2013) by the limited-memory BFGS method (Nocedal 1980).
// Unlike Newton's method it stays near its start, and does not break down where the Jacobian is singular.
type descent struct {
	speed *field.Function
	// gain is a typical size of the Jacobian.
	gain        float64
	evaluations int

	x, here        []float64   // here holds half the squared speed at x, and then its gradient
	steps, changes [][]float64 // the latest of x and of the gradient
}

func newDescent(speed *field.Function, gain float64, start []float64) *descent {
	return &descent{speed: speed, gain: gain, x: slices.Clone(start), here: speed.Append(nil, 0, start)}
}

func (d *descent) currentSpeed() float64 { return math.Sqrt(2 * d.here[0]) }

// stationary is the check of a slow point: the rate is all but orthogonal to every change that the state can make in it.
func (d *descent) stationary() bool {
	const cosine = 1e-6
	return vector.Length(d.here[1:]) <= cosine*d.gain*d.currentSpeed()
}

// descend goes on until the speed is below a target or stationary, for at most so many iterations.
func (d *descent) descend(ctx context.Context, target float64, iterations int) {
	for range iterations {
		if d.currentSpeed() <= target || d.stationary() || ctx.Err() != nil || !d.step() {
			return
		}
	}
}

// step makes one iteration, with Armijo's backtracking, and reports whether the speed fell.
func (d *descent) step() bool {
	const memory, sufficient, shortest = 8, 1e-4, 1e-8
	direction, x := d.direction(), make([]float64, len(d.x))
	slope := floats.Dot(direction, d.here[1:])
	there := make([]float64, len(d.here))
	for length := 1.0; ; length /= 3 {
		if length < shortest {
			return false
		}
		d.evaluations++
		there = d.speed.Append(there[:0], 0, floats.AddScaledTo(x, d.x, -length, direction))
		if there[0] < d.here[0]-sufficient*length*slope {
			break
		}
	}
	step, change := floats.SubTo(d.x, x, d.x), floats.SubTo(direction, there[1:], d.here[1:])
	if floats.Dot(step, change) > 0 {
		oldest := max(len(d.steps)+1-memory, 0)
		d.steps, d.changes = append(d.steps[oldest:], step), append(d.changes[oldest:], change)
	}
	d.x, d.here = x, there
	return true
}

// direction returns the gradient times the estimate of the inverse Hessian, by the two-loop recursion.
func (d *descent) direction() []float64 {
	v := slices.Clone(d.here[1:])
	shares, curvatures := make([]float64, len(d.steps)), make([]float64, len(d.steps))
	for k, step := range slices.Backward(d.steps) {
		curvatures[k] = floats.Dot(step, d.changes[k])
		shares[k] = floats.Dot(step, v) / curvatures[k]
		floats.AddScaled(v, -shares[k], d.changes[k])
	}
	scale := 1 / (d.gain * d.gain)
	if last := len(d.steps) - 1; last >= 0 {
		scale = curvatures[last] / floats.Dot(d.changes[last], d.changes[last])
	}
	floats.Scale(scale, v)
	for k, step := range d.steps {
		floats.AddScaled(v, shares[k]-floats.Dot(d.changes[k], v)/curvatures[k], step)
	}
	return v
}
