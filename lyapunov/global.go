package lyapunov

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/certificate"
	"github.com/dynsim/dynsim/model"
)

// GlobalStability tries to prove that one equilibrium attracts every run, and otherwise looks for a counterexample. It
// is the part of [Analyze] that needs no search of a region, and so suits a loop over networks.
func GlobalStability(ctx context.Context, sys *model.System) (g *Global, err error) {
	defer expr.Catch(&err)
	s, err := newStudy(sys, nil)
	if err != nil {
		return nil, err
	}
	if s.Global = s.globalProof(ctx); !s.Global.Proven {
		if err := s.locate(ctx, false); err != nil {
			return nil, err
		}
	}
	if s.decideGlobal(ctx); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	result := s.Global
	return &result, nil
}

// decideGlobal completes the verdict of globalProof with the equilibrium, or with a counterexample, which needs locate.
func (s *study) decideGlobal(ctx context.Context) {
	if g := &s.Global; g.Proven {
		g.Equilibrium = slices.Clone(s.onlyEquilibrium(ctx))
	} else {
		g.Counterexample = s.nonconvergence(ctx)
	}
}

// globalProof takes a family's theorem where no certificate serves, as above the size of a network.
func (s *study) globalProof(ctx context.Context) Global {
	found, err := s.globalCertificate(ctx)
	switch {
	case err == nil && found.Margin >= 1:
		return Global{Proven: true, Margin: found.Margin, Reason: found.Test, Quadratic: found.Quadratic, Integral: found.Integral, net: s.net, mutex: new(sync.Mutex)}
	case slices.ContainsFunc(s.Theorems, func(t model.Theorem) bool { return t.Conclusion == model.Contracts && t.Holds() }):
		return Global{Proven: true, Margin: 1, Reason: "the contraction test"}
	case err != nil:
		return Global{Margin: math.NaN(), Reason: err.Error()}
	}
	return Global{Margin: found.Margin, Reason: found.Test}
}

func (s *study) globalCertificate(ctx context.Context) (*certificate.Global, error) {
	switch {
	case len(s.sys.Delays) > 0:
		return certificate.ProveForAllDelays(ctx, s.sys)
	case s.net == nil:
		return nil, s.notNetwork
	}
	return certificate.ProveGlobal(ctx, s.net)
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
