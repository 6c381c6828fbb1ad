package lyapunov

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/certificate"
	"github.com/dynsim/dynsim/internal/proof/network"
	"github.com/dynsim/dynsim/model"
)

// Global says whether one equilibrium attracts every run. Goroutines may share one.
//
// The proofs are for networks, x' = A x + B phi(C x) + c, however the equations are spelt, and hold for every constant
// input c. With delays they hold whatever the delays are.
type Global struct {
	Proven bool
	// Margin is the factor by which the slopes of all activations may grow while the proof holds. It is below 1 where
	// the proof fails, NaN where no test applies, and at most a million, as some networks are stable at every gain.
	Margin float64
	// Reason names the test, or says why none applies.
	Reason string
	// Equilibrium is the one that attracts every run, if that is proven.
	Equilibrium []float64
	// Quadratic and Integral are the weights of the Lyapunov function [Global.V], one for each state and one for each
	// activation. They are nil if the proof fails, or is of another kind.
	Quadratic, Integral []float64
	// Counterexample is nil unless runs were seen to do something else.
	Counterexample *Nonconvergence

	net *network.Network
}

// Nonconvergence is evidence, found numerically, that no equilibrium attracts every run.
type Nonconvergence struct {
	Kind Behaviour
	// States holds the two equilibria, the unstable one, a state on the cycle or on the restless run, or the start of the
	// run that diverges.
	States [][]float64
	// Period is that of a cycle.
	Period float64
}

// Behaviour is what runs do instead of approaching one equilibrium.
type Behaviour string

// The behaviours.
const (
	SecondEquilibrium   Behaviour = "second equilibrium"
	Cycle               Behaviour = "cycle"
	Restless            Behaviour = "restless run" // it keeps swinging, and was not seen to repeat
	Divergence          Behaviour = "divergence"
	UnstableEquilibrium Behaviour = "unstable equilibrium"
)

// GlobalStability tries to prove that one equilibrium attracts every run, and otherwise looks for a counterexample. It
// is the part of [Analyze] that needs no search of a region, and so suits a loop over networks.
func GlobalStability(ctx context.Context, sys *model.System) (g *Global, err error) {
	defer expr.Catch(&err)
	s, err := newStudy(sys, nil)
	if err != nil {
		return nil, err
	}
	s.Global = s.globalProof(ctx)
	if err := cmp.Or(s.decideGlobal(ctx), ctx.Err()); err != nil {
		return nil, err
	}
	result := s.Global
	return &result, nil
}

// V returns the Lyapunov function at a flat state x, or NaN if there is none or x has the wrong length. With * for the
// equilibrium and u = C x, it is
//
//	sum_k Quadratic[k] (x[k] - x*[k])^2 + 2 sum_i Integral[i] * the integral of phi_i - phi_i(u*[i]) from u*[i] to u[i].
func (g *Global) V(x []float64) float64 {
	const nodes = 200 // of Gauss-Legendre quadrature
	if g.Quadratic == nil || len(x) != len(g.Equilibrium) {
		return math.NaN()
	}
	offsets := floats.SubTo(make([]float64, len(x)), x, g.Equilibrium)
	floats.Mul(offsets, offsets)
	v := floats.Dot(g.Quadratic, offsets)
	for i, phi := range g.net.Clone().Phi {
		row := g.net.C.Mid.RowView(i)
		from, to := mat.Dot(row, mat.NewVecDense(len(x), g.Equilibrium)), mat.Dot(row, mat.NewVecDense(len(x), x))
		rest, _ := phi.At(from)
		mean := quad.Fixed(func(s float64) float64 {
			output, _ := phi.At(from + s*(to-from))
			return output - rest
		}, 0, 1, nodes, nil, 0)
		v += 2 * g.Integral[i] * mean * (to - from)
	}
	return v
}

// decideGlobal completes the verdict of globalProof with the equilibrium, or with a counterexample.
func (s *study) decideGlobal(ctx context.Context) error {
	g := &s.Global
	if g.Proven {
		g.Equilibrium = slices.Clone(s.onlyEquilibrium(ctx))
		return nil
	}
	if s.runs == nil {
		if err := s.locate(ctx, false); err != nil {
			return err
		}
	}
	g.Counterexample = s.nonconvergence(ctx)
	return nil
}

// globalProof takes a family's theorem where no certificate serves, as above the size of a network.
func (s *study) globalProof(ctx context.Context) Global {
	g := s.globalCertificate(ctx)
	if !g.Proven && slices.ContainsFunc(s.Theorems, func(t model.Theorem) bool { return t.Conclusion == model.Contracts && t.Holds() }) {
		return Global{Proven: true, Margin: 1, Reason: "the contraction test"}
	}
	return g
}

func (s *study) globalCertificate(ctx context.Context) Global {
	if len(s.sys.Delays) > 0 {
		margin, err := certificate.MarginForAllDelays(ctx, s.sys)
		if err != nil {
			return Global{Margin: math.NaN(), Reason: err.Error()}
		}
		return Global{Proven: margin >= 1, Margin: margin, Reason: "the comparison test for all delays"}
	}
	if s.net == nil {
		return Global{Margin: math.NaN(), Reason: s.notNetwork.Error()}
	}
	found, err := certificate.ProveGlobal(ctx, s.net)
	if err != nil {
		return Global{Margin: math.NaN(), Reason: err.Error()}
	}
	g := Global{Proven: found.Margin >= 1, Margin: found.Margin, Reason: found.Test}
	if g.Proven {
		g.Quadratic, g.Integral, g.net = found.Quadratic, found.Integral, s.net.Clone()
	}
	return g
}

func (s *study) onlyEquilibrium(ctx context.Context) []float64 {
	if points := s.points(); len(points) == 1 {
		return points[0].State
	}
	if p, err := equilibrium.Near(ctx, s.sys.Undelayed(), s.sys.Initial(), &equilibrium.Settings{Leading: 1}); err == nil {
		return p.State
	}
	return nil
}

// nonconvergence looks among the known equilibria, and then, if a test applied and failed, among runs from the
// initial state and from random ones.
func (s *study) nonconvergence(ctx context.Context) *Nonconvergence {
	var rests [][]float64
	for _, p := range s.points() {
		rests = append(rests, p.State)
		rests = append(rests, slices.DeleteFunc(slices.Clone(p.Members), func(x []float64) bool { return slices.Equal(x, p.State) })...)
	}
	var seen *Nonconvergence
	for i := 0; len(rests) < 2 && seen == nil && !math.IsNaN(s.Global.Margin) && s.worthProbing(i) && ctx.Err() == nil; i++ {
		switch end := s.probe(ctx, i); {
		case end.rest == nil:
			seen = end.instead
		case !slices.ContainsFunc(rests, func(x []float64) bool { return s.runs.same(x, end.rest.State) }):
			rests = append(rests, end.rest.State)
		}
	}
	if len(rests) >= 2 {
		return &Nonconvergence{Kind: SecondEquilibrium, States: [][]float64{slices.Clone(rests[0]), slices.Clone(rests[1])}}
	}
	for _, p := range s.points() {
		if seen == nil && (p.Stability == equilibrium.Saddle || p.Stability == equilibrium.Unstable) {
			seen = &Nonconvergence{Kind: UnstableEquilibrium, States: [][]float64{slices.Clone(p.State)}}
		}
	}
	return seen
}
