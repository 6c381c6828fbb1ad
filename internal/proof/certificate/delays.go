package certificate

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/internal/proof/network"
	"github.com/dynsim/dynsim/model"
)

// ProveForAllDelays is [ProveGlobal] for a delayed network, whatever its delays are. It gives a margin, and no function.
//
// Suppose that two runs have differed by at most w, element by element, at all times so far. If every state's own decay
// then outweighs all that the present and the past can add to its rate, the difference shrinks (Halanay's inequality).
// For v' = -D v + W phi(v) with slopes up to G, such a w exists if the spectral radius of |W| G / D is below 1.
func ProveForAllDelays(ctx context.Context, sys *model.System) (*Global, error) {
	var past []*expr.Node
	for _, delay := range sys.Delays {
		if mayOutgrowTime(sys, delay.Lag) {
			return nil, errors.New("a delay is not shown to stay bounded in time")
		}
		past = append(past, delay.Var)
	}
	net, err := network.Recognise(sys, past...)
	if err != nil {
		return nil, err
	}
	c := comparison{}
	if c.rates, err = newLipschitz(net, true); err != nil {
		return nil, err
	}
	for k := range sys.Size() {
		c.decays = append(c.decays, -net.A.At(k, k).Hi)
	}
	if !(floats.Min(c.decays) > 0) {
		return nil, errors.New("some state has no decay of its own without delay")
	}
	for i := range sys.Delays {
		if err := c.addSignal(sys, i); err != nil {
			return nil, err
		}
	}
	const tolerance = 1e-4
	w := slices.Repeat([]float64{1}, sys.Size())
	margin := largestPassing(ctx, 0, tolerance, func(margin float64) bool { return margin <= maxMargin && c.contracts(w, margin) })
	if margin == 0 {
		return nil, errors.New("the linear couplings outweigh the states' own decay")
	}
	return &Global{Test: "the comparison test for all delays", Margin: margin}, nil
}

// mayOutgrowTime reports whether a lag may grow without bound, so that the start is never forgotten. One that depends on
// the state alone cannot, as the test keeps the state bounded.
func mayOutgrowTime(sys *model.System, lag *expr.Node) bool {
	if !lag.DependsOn(sys.Time) {
		return false
	}
	lag = enclose.AsWritten(sys, lag)[0]
	anywhere := map[*expr.Node]interval.Box{}
	for _, n := range expr.Order(lag) {
		if n.Op == expr.OpVar {
			anywhere[n] = slices.Repeat(interval.Box{interval.Entire()}, n.Shape.Size())
		}
	}
	anywhere[sys.Time] = interval.Box{interval.New(sys.Start, math.Inf(1))}
	return !expr.Enclose(anywhere, lag)[0].Bounded()
}

// A lipschitz bounds the change in A x + B phi(C x) by that in x, element by element.
type lipschitz struct {
	a, b, c krylov.Operator // of the magnitudes
	slopes  []float64
	rows    int
}

func newLipschitz(net *network.Network, withoutDiagonal bool) (l lipschitz, err error) {
	for _, sector := range net.Sectors() {
		if !sector.Bounded() {
			return l, errUnbounded
		}
		l.slopes = append(l.slopes, sector.Mag())
	}
	magnitudes := func(a interval.Matrix, withoutDiagonal bool) krylov.Operator {
		var m mat.Dense
		m.Apply(func(i, j int, x float64) float64 {
			if withoutDiagonal && i == j {
				return 0
			}
			return math.Abs(x) + a.Rad.At(i, j)
		}, a.Mid)
		return operator(&m)
	}
	l.rows, _ = net.A.Dims()
	l.a, l.b, l.c = magnitudes(net.A, withoutDiagonal), magnitudes(net.B, false), magnitudes(net.C, false)
	return l, nil
}

func (l lipschitz) bound(change []float64, margin float64) []float64 {
	direct, driven, inputs := make([]float64, l.rows), make([]float64, l.rows), make([]float64, len(l.slopes))
	l.a(direct, change)
	l.c(inputs, change)
	floats.Mul(inputs, l.slopes)
	l.b(driven, inputs)
	floats.AddScaled(direct, margin, driven)
	floats.Scale(roundUp*roundUp, direct)
	return direct
}

// A comparison is the positive linear system that bounds the difference of two runs.
type comparison struct {
	decays  []float64
	rates   lipschitz
	signals []lipschitz // what is delayed
	sources [][]float64 // the element of its signal that each delayed value is
}

// addSignal reads what a delay delays as a network too: as the rate of a new state that precedes the system's own.
func (c *comparison) addSignal(sys *model.System, i int) error {
	delay := sys.Delays[i]
	signal := sys.Derive(func(d *model.System) {
		d.States, d.Delays = []model.State{{Name: "a delayed signal", Var: expr.Var("signal", delay.Of.Shape), Rate: delay.Of}}, nil
	})
	net, err := network.Recognise(signal, sys.Vars()...)
	if err != nil {
		return err
	}
	l, err := newLipschitz(net, false)
	c.signals = append(c.signals, l)
	c.sources = append(c.sources, expr.Eval(nil, expr.Broadcast(expr.Positions(delay.Of.Shape), delay.Var.Shape))[0].Data)
	return err
}

// contracts improves the weights w by the power method, and reports whether they prove a contraction.
func (c *comparison) contracts(w []float64, margin float64) bool {
	const maxIterations, least = 300, 1e-100
	for range maxIterations {
		changes := slices.Clone(w)
		for i, signal := range c.signals {
			bounds := signal.bound(append(make([]float64, signal.rows), w...), margin)
			for _, source := range c.sources[i] {
				changes = append(changes, bounds[int(source)])
			}
		}
		image := c.rates.bound(changes, margin)
		floats.Div(image, c.decays)
		ratios := floats.DivTo(make([]float64, len(w)), image, w)
		if floats.HasNaN(ratios) || floats.Min(ratios) >= 1 { // the least is a lower bound on the spectral radius
			return false
		}
		if roundUp*floats.Max(ratios) < 1 {
			return true
		}
		floats.Add(w, image) // adding w keeps it positive, and damps a cycle
		floats.Scale(1/floats.Max(w), w)
		floats.AddConst(least, w)
	}
	return false
}
