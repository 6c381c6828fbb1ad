package phase

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// A knot is a point of a curve of equilibria.
type knot struct {
	u, tangent  []float64
	eigenvalues []complex128 // by falling real part
	unstable    int
	noise       float64 // in a real part
	special     bool    // whether it is a bifurcation
}

func (k *knot) stable() bool { return real(k.eigenvalues[0]) < -k.noise }

// slope is how fast the parameter changes along the curve.
func (k *knot) slope() float64 { return k.tangent[len(k.u)-1] }

func turns(a, b *knot) bool { return (a.slope() > 0) != (b.slope() > 0) }

func (c *continuation) rate(u []float64) []float64 {
	rate := make([]float64, c.n)
	c.field.SetInputs(c.inputsAt(u[c.n])...)
	c.field.Rate(rate, c.state(u))
	floats.Div(rate, c.flow.scale)
	return rate
}

// jacobian returns the derivative of the rates by the state, both in widths of the region.
func (c *continuation) jacobian(u []float64) *mat.Dense {
	var j mat.Dense
	c.field.SetInputs(c.inputsAt(u[c.n])...)
	c.field.Jacobian(&j, c.state(u))
	for i, width := range c.flow.scale {
		floats.Mul(j.RawRowView(i), c.flow.scale)
		floats.Scale(1/width, j.RawRowView(i))
	}
	return &j
}

// bordered returns the derivative of the rates by u, with one more row.
func (c *continuation) bordered(u, row []float64) *mat.Dense {
	const h = 1e-7
	ahead, behind := slices.Clone(u), slices.Clone(u)
	ahead[c.n], behind[c.n] = u[c.n]+h, u[c.n]-h
	byParameter := append(difference(c.rate(ahead), c.rate(behind)), 0)
	floats.Scale(0.5/h, byParameter)
	m := mat.NewDense(c.n+1, c.n+1, nil)
	m.Copy(c.jacobian(u))
	m.SetCol(c.n, byParameter)
	m.SetRow(c.n, row)
	return m
}

// factorised returns a function that gives the x with m x = b, or nil. A poor condition is no failure: it is the rule
// near a branch point.
func factorised(m *mat.Dense) func(b []float64) []float64 {
	if !finite.All(m.RawMatrix().Data) {
		return func([]float64) []float64 { return nil }
	}
	var lu mat.LU
	lu.Factorize(m)
	return func(b []float64) []float64 {
		x := slices.Repeat([]float64{math.NaN()}, len(b))
		_ = lu.SolveVecTo(mat.NewVecDense(len(b), x), false, mat.NewVecDense(len(b), b)) // a failure leaves NaN
		if !finite.All(x) {
			return nil
		}
		return x
	}
}

func solve(m *mat.Dense, b []float64) []float64 { return factorised(m)(b) }

// correct returns the equilibrium on the plane through u that is normal to a direction, or nil. It keeps a Jacobian for
// as long as each step is far shorter than the last.
func (c *continuation) correct(u, normal []float64) []float64 {
	solve, last := factorised(c.bordered(u, normal)), math.Inf(1)
	for i := range 12 {
		residual := append(c.rate(u), 0)
		step := solve(residual)
		if step != nil && floats.Norm(step, 2) > last/50 {
			solve = factorised(c.bordered(u, normal))
			step = solve(residual)
		}
		if step == nil {
			break
		}
		u, last = difference(u, step), floats.Norm(step, 2)
		if last < 1e-12 || i > 2 && last < 1e-9 {
			return u
		}
	}
	return nil
}

// knot describes the equilibrium u, with the tangent that leans towards a direction. It returns nil if u is.
func (c *continuation) knot(u, direction []float64) *knot {
	if u == nil {
		return nil
	}
	m := c.bordered(u, direction)
	k := &knot{u: u, tangent: solve(m, append(make([]float64, c.n), 1))}
	var eigen mat.Eigen
	if k.tangent == nil || !eigen.Factorize(m.Slice(0, c.n, 0, c.n), mat.EigenNone) {
		return nil
	}
	floats.Scale(1/floats.Norm(k.tangent, 2), k.tangent)
	k.eigenvalues, k.noise = eigen.Values(nil), 1e-13*mat.Norm(m.Slice(0, c.n, 0, c.n), 2)
	slices.SortFunc(k.eigenvalues, byFallingRealPart)
	for k.unstable < c.n && real(k.eigenvalues[k.unstable]) > k.noise {
		k.unstable++
	}
	return k
}

// interpolate returns a point of the cubic that joins two knots along their tangents.
func interpolate(a, b *knot, s float64) []float64 {
	u, length := between(a.u, b.u, s*s*(3-2*s)), floats.Distance(a.u, b.u, 2)
	floats.AddScaled(u, length*s*(1-s)*(1-s), a.tangent)
	floats.AddScaled(u, -length*s*s*(1-s), b.tangent)
	return u
}

// passes reports whether the curve between two knots goes through the equilibrium u.
func (c *continuation) passes(a, b *knot, u []float64) bool {
	length := floats.Distance(a.u, b.u, 2)
	if floats.Distance(a.u, u, 2)+floats.Distance(u, b.u, 2) > 1.05*length+1e-9 || length == 0 {
		return false
	}
	chord := difference(b.u, a.u)
	guess := interpolate(a, b, floats.Dot(difference(u, a.u), chord)/(length*length))
	on := c.correct(moved(guess, floats.Dot(difference(u, guess), chord)/(length*length), chord), chord)
	return on != nil && floats.Distance(on, u, 2) < 1e-7
}

func (c *continuation) known(u []float64) bool {
	for _, curve := range c.curves {
		for i := 1; i < len(curve); i++ {
			if c.passes(curve[i-1], curve[i], u) {
				return true
			}
		}
	}
	return false
}

// outside returns how far u is beyond the region or the range, in their widths. It is negative within.
func (c *continuation) outside(u []float64) float64 {
	beyond := max(-u[c.n], u[c.n]-1)
	for i, width := range c.flow.scale {
		beyond = max(beyond, c.Region.Min[i]/width-u[i]-1e-6, u[i]-c.Region.Max[i]/width-1e-6)
	}
	return beyond
}

// grow follows the curve through a seed both ways, unless it is known.
func (c *continuation) grow(seed []float64) {
	if c.outside(seed) > 0 || c.known(seed) {
		return
	}
	start := c.knot(seed, append(make([]float64, c.n), 1))
	if start == nil {
		return
	}
	curve, closed := c.follow(start)
	if !closed {
		back := *start
		back.tangent = moved(start.tangent, -2, start.tangent)
		behind, _ := c.follow(&back)
		for _, k := range behind {
			k.tangent = moved(k.tangent, -2, k.tangent)
		}
		slices.Reverse(behind)
		curve = append(behind, curve[1:]...)
	}
	c.curves = append(c.curves, curve)
	for first, i := 0, 1; i < len(curve); i++ {
		if !curve[i].special && i < len(curve)-1 {
			continue
		}
		b := Branch{Stable: slices.ContainsFunc(curve[first:i+1], func(k *knot) bool { return !k.special && k.stable() })}
		for _, k := range curve[first : i+1] {
			b.Values, b.States = append(b.Values, c.value(k.u[c.n])), append(b.States, c.state(k.u))
		}
		c.Branches, first = append(c.Branches, b), i
	}
}

// The most that a step along a curve changes any element, and its least length.
const longestStep, shortestStep = 0.008, 1e-8

// mostKnots keeps a diagram to about ten seconds. Each knot takes all the eigenvalues.
func (c *continuation) mostKnots() int { return 400_000 / (1 + c.n*c.n/200 + c.n*c.n*c.n/20_000) }

// follow takes pseudo-arclength steps until the curve leaves the region or closes.
func (c *continuation) follow(start *knot) (curve []*knot, closed bool) {
	curve = []*knot{start}
	for a, h := start, longestStep/50; c.ctx.Err() == nil; {
		c.knots++
		if c.knots > c.mostKnots() {
			c.warn("there are too many branches to follow them all; narrow the range or the region")
			break
		}
		guess := moved(a.u, h, a.tangent)
		b := c.knot(c.correct(guess, a.tangent), a.tangent)
		smooth := b != nil && floats.Dot(a.tangent, b.tangent) > 0.997 && floats.Distance(b.u, guess, 2) < 0.05*h && resolved(a, b, h)
		if !smooth && h > shortestStep {
			h /= 2
			continue
		} else if !smooth {
			b = c.corner(a)
		}
		if b == nil {
			if c.outside(a.u) < -1e-4 {
				c.warn("a branch ends at %s = %.6g, where the rates jump or are singular", c.Parameter, c.value(a.u[c.n]))
			}
			break
		}
		closed = len(curve) > 8 && floats.Dot(a.tangent, start.tangent) > 0.9 && c.passes(a, b, start.u)
		if closed {
			b = start
		}
		curve = append(curve, c.locate(a, b)...)
		if closed {
			return append(curve, b), true
		} else if c.outside(b.u) > 0 {
			return append(slices.DeleteFunc(curve, func(k *knot) bool { return c.outside(k.u) > 1e-7 }), c.edge(a, b)), false
		}
		curve, a, h = append(curve, b), b, min(1.6*h, longestStep/floats.Norm(b.tangent, math.Inf(1)))
	}
	return curve, false
}

// resolved reports whether a step is short beside the distance of the eigenvalues from the imaginary axis, so that two
// crossings that undo each other are not stepped over.
func resolved(a, b *knot, h float64) bool {
	for i, value := range a.eigenvalues {
		if before, after := math.Abs(real(value)), math.Abs(real(b.eigenvalues[i])); h > 2e-5 && max(before, after) > 1.5*min(before, after)+1e3*a.noise {
			return false
		}
	}
	return true
}

// edge returns the knot at which a step leaves the region or the range.
func (c *continuation) edge(a, b *knot) *knot {
	low, high := 0.0, 1.0
	for range 50 {
		if middle := (low + high) / 2; c.outside(interpolate(a, b, middle)) > 0 {
			high = middle
		} else {
			low = middle
		}
	}
	last := *a
	last.u = interpolate(a, b, low)
	return &last
}

// corner returns a knot just past a kink of the rates, where the curve has a new direction, or nil.
func (c *continuation) corner(a *knot) *knot {
	const h = 30 * shortestStep
	across := c.knot(moved(a.u, h, a.tangent), a.tangent)
	if across == nil {
		return nil
	}
	for _, side := range []float64{1, -1} {
		direction := floats.ScaleTo(make([]float64, c.n+1), side, across.tangent)
		guess := moved(a.u, 30*h, direction)
		b := c.knot(c.correct(guess, direction), direction)
		if b != nil && floats.Dot(b.tangent, direction) > 0.9999 && floats.Distance(b.u, guess, 2) < 3*h {
			return b
		}
	}
	return nil
}
