package lyapunov

import (
	"context"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/network"
	"github.com/dynsim/dynsim/model"
)

// Analyze applies Lyapunov's direct method over the region that [equilibrium.RegionOf] gives. It decides whether the
// system's energy ever rises there, checks the theorems of its family, tries to prove global stability, and proves a
// region of attraction for each stable equilibrium. With delays it only tries to prove stability for all delays.
func Analyze(ctx context.Context, sys *model.System, settings *Settings) (a *Analysis, err error) {
	defer expr.Catch(&err)
	s, err := newStudy(sys, settings)
	if err != nil {
		return nil, err
	}
	s.Global = s.globalProof(ctx)
	delayed := len(sys.Delays) > 0
	if err := s.locate(ctx, sys.Size() <= maxStates && !delayed); err != nil {
		return nil, err
	}
	s.decideGlobal(ctx)
	if !delayed {
		if err := s.decideEnergy(ctx); err != nil {
			return nil, err
		}
	}
	if !s.NoRegions && (!delayed || s.Global.Proven) {
		s.attractions(ctx)
	}
	if g, r := &s.Global, s.Regions; g.Counterexample == nil && len(r) > 1 {
		g.Counterexample = &Nonconvergence{Kind: SecondEquilibrium, States: [][]float64{slices.Clone(r[0].Equilibrium), slices.Clone(r[1].Equilibrium)}}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	result := s.Analysis
	return &result, nil
}

// decideEnergy sets the verdicts on the system's energy or, if it has none, on Hopfield's.
func (s *study) decideEnergy(ctx context.Context) (err error) {
	byTheorem := false
	if s.sys.Energy == nil && len(s.Theorems) == 0 && s.net != nil && s.net.Additive() && slices.ContainsFunc(s.net.Phi, isNonlinear) {
		theorem, energy := hopfieldTheorem(s.sys, s.net)
		s.sys = s.sys.Derive(func(d *model.System) { d.Energy = energy })
		s.Theorems, byTheorem = []model.Theorem{theorem}, theorem.Holds()
	}
	s.energyGraph = s.sys.Energy
	s.writeOut()
	if s.sys.Energy != nil || byTheorem {
		s.Energy, err = s.descent(ctx)
		s.Definite = s.definiteness()
	}
	return err
}

func isNonlinear(phi *network.Activation) bool { return phi.Formula.DependsOn(phi.Graph.Inputs...) }
