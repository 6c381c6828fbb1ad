package certificate

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/internal/proof/network"
)

// Global is a Lyapunov function for the whole state space. For the offset z from the equilibrium x*, it is
//
//	V = sum_k Quadratic[k] z[k]^2 + 2 sum_i Integral[i] * the integral of phi_i(u) - phi_i((C x*)[i]) from (C x*)[i] to (C x)[i].
//
// It falls along every run, whatever the constant input, if the slopes of all units are multiplied by Margin or less.
// So the network has one equilibrium, which attracts every run, if Margin is at least 1.
type Global struct {
	Test                string // its name
	Margin              float64
	Quadratic, Integral []float64
}

var (
	errUnbounded = errors.New("the slope of an activation is not shown to be bounded")
	errNoGain    = errors.New("the linear part is not shown to be diagonally stable")
)

// ProveGlobal returns the verified function with the largest margin that it finds, or says why it finds none at any gain.
func ProveGlobal(ctx context.Context, net *network.Network) (g *Global, err error) {
	sectors := net.Sectors()
	if !sectors.Bounded() {
		return nil, errUnbounded
	}
	if p := newPopov(net, sectors); p != nil {
		g = p.prove(ctx)
	}
	if g == nil {
		g = newCircle(net, sectors).prove(ctx)
	}
	if g == nil {
		return nil, errNoGain
	}
	return g, nil
}

// backOff returns the first certificate that verifies as the estimate of a search is lowered, or nil. It never steps
// over a margin of 1 without trying it.
func backOff(ctx context.Context, estimate float64, verify func(margin float64) *Global) *Global {
	const firstStep, growth = 2e-4, 4
	for step := firstStep; step < 1 && ctx.Err() == nil; step *= growth {
		margin := estimate * (1 - step)
		if margin < 1 && estimate > 1 {
			margin, estimate = 1, 1
		}
		if g := verify(margin); g != nil {
			return g
		}
	}
	return nil
}

// popov is the test of Forti and Tesi (IEEE Trans. Circuits Syst. I 42, 1995). It needs monotone units whose inputs
// u = C x obey u' = -D u + W phi(u) + const for a positive diagonal D, as in the voltage form, and in the rate form with
// one time constant. With G for the steepest slopes, I - G W / D must be diagonally stable.
type popov struct {
	net     *network.Network
	gains   interval.Box    // G / D
	weights interval.Matrix // W = C B
	// mismatch is C A + D C. It is 0 but for the rounding of time constants, and nil if it is 0 by the form.
	mismatch *interval.Matrix
}

// newPopov returns nil if the test does not apply.
func newPopov(net *network.Network, sectors interval.Box) *popov {
	if !net.Leaky() {
		return nil
	}
	m, n := net.C.Dims()
	p, mismatch := &popov{net: net}, interval.NewMatrix(m, n)
	for i, sector := range sectors {
		decay := interval.Point(1)
		for k := range n {
			if net.C.Mid.At(i, k) != 0 {
				decay = interval.Neg(net.A.At(k, k))
			}
		}
		for k := range n {
			gap := interval.Add(net.A.At(k, k), decay)
			if net.C.Mid.At(i, k) != 0 && !gap.Contains(0) {
				return nil
			}
			mismatch.Set(i, k, interval.Mul(net.C.At(i, k), gap))
		}
		if sector.Lo < 0 && sector.Hi > 0 {
			return nil
		}
		p.gains = append(p.gains, interval.Div(interval.Point(sector.Lo+sector.Hi), decay))
	}
	if net.Form != network.Voltage {
		p.mismatch = &mismatch
	}
	p.weights = net.C.Mul(net.B)
	return p
}

func (p *popov) prove(ctx context.Context) *Global {
	m := len(p.gains)
	loop := mat.NewDense(m, m, nil)
	loop.Apply(func(i, _ int, w float64) float64 { return p.gains[i].Mid() * w }, p.weights.Mid)
	s := newScaling(m)
	norm := s.minimise(ctx, loop, 1/maxMargin)
	return backOff(ctx, 1/max(norm, 1/maxMargin), func(margin float64) *Global { return p.verify(s.weights(), margin) })
}

// verify checks the function that belongs to the diagonal weights w. With psi for the units' offsets, its rate is at most
//
//	-2 sum_k q_k a_k z_k^2 + 2 z' (Q B + E' P) psi - 2 psi' (P D / G - P W) psi,
//
// where a is the decay of the states and E the mismatch. The last form must exceed a small share of its own diagonal,
// and the middle one must be small enough for that share and the first to cover it.
func (p *popov) verify(w []float64, margin float64) *Global {
	const share = 1e-7
	n, m := p.net.B.Dims()
	g, spare := &Global{Test: "diagonal stability", Margin: margin, Integral: make([]float64, m)}, make([]float64, m)
	for i, gain := range p.gains {
		// Rounded away from 0, so that P D / G is at least w.
		g.Integral[i] = math.Copysign(interval.Scale(w[i], interval.Scale(margin, gain)).Mag(), gain.Mid())
		spare[i] = share * w[i]
	}
	if !PositiveDefinite(m, func(i, j int) interval.Interval {
		own := interval.Sub(onDiagonal(i, j, w[i]), onDiagonal(i, j, spare[i]))
		return interval.Sub(own, interval.Scale(g.Integral[i], p.weights.At(i, j)))
	}) {
		return nil
	}
	used := 0.0
	for k := range n {
		decay, drive := -p.net.A.At(k, k).Hi, 0.0
		for i, b := range p.net.B.Mid.RawRowView(k) {
			drive += b * b / spare[i]
		}
		q := 1.0
		if drive > 0 {
			q = decay / (float64(n) * drive) // uses a quarter of this state's part
		}
		for i := range m {
			coupling := q * p.net.B.At(k, i).Mag()
			if p.mismatch != nil {
				coupling += math.Abs(g.Integral[i]) * p.mismatch.At(i, k).Mag()
			}
			used += (coupling / q / decay) * (coupling / spare[i]) / 4
		}
		g.Quadratic = append(g.Quadratic, q)
	}
	if !(used < 0.5) { // 1 would do, but for rounding
		return nil
	}
	return g
}

// circle is the circle criterion with a diagonal quadratic and diagonal multipliers, for any network. With slopes
// between a and b, the matrix
//
//	K = [ -A - B a C   -B ]
//	    [ -(b - a) C    I ]
//
// must be diagonally stable.
type circle struct {
	net     *network.Network
	lowest  interval.Matrix // B a C
	spreads interval.Box    // b - a
}

func newCircle(net *network.Network, sectors interval.Box) *circle {
	c := &circle{net: net}
	lows, _ := sectors.Corners()
	for _, sector := range sectors {
		c.spreads = append(c.spreads, interval.Sub(interval.Point(sector.Hi), interval.Point(sector.Lo)))
	}
	c.lowest = net.B.Mul(diagonal(interval.At(lows))).Mul(net.C)
	return c
}

// entry returns an entry of K for slopes that are multiplied by the margin.
func (c *circle) entry(margin float64, i, j int) interval.Interval {
	switch n, _ := c.net.A.Dims(); {
	case i < n && j < n:
		return interval.Neg(interval.Add(c.net.A.At(i, j), interval.Scale(margin, c.lowest.At(i, j))))
	case i < n:
		return interval.Scale(-margin, c.net.B.At(i, j-n))
	case j < n:
		return interval.Neg(interval.Mul(c.spreads[i-n], c.net.C.At(i-n, j)))
	}
	return onDiagonal(i, j, 1)
}

// prove brackets the margin. The norm grows as its square root where the units make the only loops, which gives the
// first guesses.
func (c *circle) prove(ctx context.Context) *Global {
	const guesses, tolerance = 3, 3e-3
	n, m := c.net.B.Dims()
	s := newScaling(n + m)
	var best []float64
	low, high := 1/maxMargin, maxMargin
	for round, margin := 0, 1.0; high > (1+tolerance)*low && ctx.Err() == nil; round++ {
		norm, weights := c.search(ctx, s, margin)
		if norm < 1 {
			low, best = margin, weights
		} else {
			high = margin
		}
		if norm < 1 && norm > 1-tolerance/2 && round < guesses {
			break
		}
		if margin *= (1 - tolerance/2) / (norm * norm); round+1 >= guesses || !(low < margin && margin < high) {
			margin = math.Sqrt(low * high)
		}
	}
	if best == nil {
		return nil
	}
	return backOff(ctx, low, func(margin float64) *Global {
		if !PositiveDefinite(n+m, func(i, j int) interval.Interval { return interval.Scale(best[i], c.entry(margin, i, j)) }) {
			return nil
		}
		return &Global{Test: "the circle criterion", Margin: margin, Quadratic: best[:n], Integral: make([]float64, m)}
	})
}

// search returns the least norm of I - K, with the rows of K divided by its diagonal, and the weights that belong to it.
func (c *circle) search(ctx context.Context, s *scaling, margin float64) (norm float64, weights []float64) {
	loop, pivots := mat.NewDense(s.n, s.n, nil), make([]float64, s.n)
	for i := range pivots {
		if pivots[i] = c.entry(margin, i, i).Mid(); !(pivots[i] > 0) {
			return math.Inf(1), nil
		}
		for j := range s.n {
			loop.Set(i, j, -c.entry(margin, i, j).Mid()/pivots[i])
		}
		loop.Set(i, i, 0)
	}
	norm, weights = s.minimise(ctx, loop, 1/math.Sqrt(maxMargin)), s.weights()
	for i, pivot := range pivots {
		weights[i] /= pivot
	}
	return norm, weights
}
