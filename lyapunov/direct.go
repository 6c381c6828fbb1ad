package lyapunov

import (
	"cmp"
	"context"
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/model"
)

// MaxStates is the most states for which equilibria and their regions of attraction are sought.
const MaxStates = 40

// Settings bound the searches of [Analyze]. Zero values choose defaults.
type Settings struct {
	// Boxes is the most boxes in any one search. The default falls with the size of the equations, so that a search
	// takes well under a second.
	Boxes int
	// NoRegions skips the regions of attraction.
	NoRegions bool
}

// Analysis is what Lyapunov's direct method shows of a system.
type Analysis struct {
	Region equilibrium.Region
	// Energy is nil if the system has none.
	Energy *Descent
	// Theorems are those of the system's family, whether or not their hypotheses hold.
	Theorems []model.Theorem
	// Equilibria is nil for more than 40 states.
	Equilibria *equilibrium.Result
	// Definite says, for each of the equilibria, whether the energy less its value there is positive definite nearby.
	Definite []Answer
	// Regions has one entry for each stable equilibrium.
	Regions []Attraction
}

// Answer is a yes or a no that is proven, or neither.
type Answer string

// The answers.
const (
	Yes       Answer = "yes"
	No        Answer = "no"
	Undecided Answer = "undecided"
)

// Analyze applies Lyapunov's direct method over the region that [equilibrium.RegionOf] gives. It decides whether the
// system's energy ever rises there, checks the theorems of its family, and proves a region of attraction for each
// stable equilibrium.
func Analyze(ctx context.Context, sys *model.System, settings *Settings) (a *Analysis, err error) {
	defer expr.Catch(&err)
	const consequence = "cannot be studied by Lyapunov's direct method"
	if err := cmp.Or(sys.RequireAutonomous(consequence), refuseResets(sys, consequence)); err != nil {
		return nil, err
	}
	s := &study{Settings: *cmp.Or(settings, &Settings{}), sys: sys, Analysis: Analysis{Theorems: sys.Theorems()}}
	if s.Boxes < 0 {
		return nil, expr.Errorf(expr.Pos{}, "Settings.Boxes is %d; give a positive number, or 0 for the default", s.Boxes)
	}
	if sys.Size() <= MaxStates {
		search := &equilibrium.Settings{Boxes: s.Boxes}
		if sys.Size() > 3 {
			search.Starts = 100 // only stable equilibria get a region, and they are the easy ones to find
		}
		if s.Equilibria, err = equilibrium.Find(ctx, sys, search); err == nil {
			s.Region = s.Equilibria.Region
		}
	} else {
		s.Region, err = equilibrium.RegionOf(ctx, sys)
	}
	if err != nil {
		return nil, err
	}
	s.box = interval.Between(s.Region.Min, s.Region.Max)
	s.writeOut()
	if sys.Energy != nil {
		if s.Energy, err = s.descent(ctx); err != nil {
			return nil, err
		}
		s.Definite = s.definiteness()
	}
	if !s.NoRegions {
		s.Regions = s.attractions(ctx)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return &s.Analysis, nil
}

// refuseResets returns an error if an event changes the state.
func refuseResets(sys *model.System, consequence string) error {
	if i := slices.IndexFunc(sys.Events, func(e model.Event) bool { return len(e.Set) > 0 }); i >= 0 {
		var pos expr.Pos
		if sys.Spec != nil {
			pos = sys.Spec.Events[i].Pos
		}
		return expr.Errorf(pos, "the event %s resets the state, so the model %s; remove the event to study the flow between resets", sys.Events[i].Name, consequence)
	}
	return nil
}

// A study carries one system through the steps of Analyze.
type study struct {
	Settings
	Analysis
	sys *model.System
	box interval.Box

	graph        *enclose.Graph // nil if the rates cannot be written out in scalars
	energy, rate *expr.Node     // in graph; nil if the energy cannot
	whyNot       error

	// falls means that the rate is proven not positive at every state of the region, and strictly that it is negative
	// except at equilibria.
	falls, strictly bool
	// jumps means that the rates may jump. A run may then stay on a switch, so a proof must cover the switch itself.
	jumps bool
}

func (s *study) writeOut() {
	if s.sys.Size() > MaxStates {
		s.whyNot = enclose.ErrTooLarge
		return
	}
	s.graph, s.whyNot = enclose.NewGraph(s.sys)
	if s.whyNot != nil || s.sys.Energy == nil {
		return
	}
	var scalars []*expr.Node
	scalars, s.whyNot = s.graph.Scalars(s.sys.Energy)
	if s.whyNot == nil {
		s.energy, s.rate = scalars[0], s.graph.Along(s.graph.Rates, scalars[0])[0]
	}
}

// budget returns the number of boxes for a search in which each costs the given number of operations.
func (s *study) budget(operations, cost int) int {
	return cmp.Or(s.Boxes, max(200, operations/(cost+20*len(s.box))))
}

func (s *study) points() []equilibrium.Point {
	if s.Equilibria == nil {
		return nil
	}
	return s.Equilibria.Points
}

// enclosure returns the box that holds a proven equilibrium.
func enclosure(p equilibrium.Point) interval.Box { return interval.At(p.State).Grown(1, p.Error) }

// definiteness asks of each equilibrium whether it is a strict local minimum of the energy.
func (s *study) definiteness() []Answer {
	answers := slices.Repeat([]Answer{Undecided}, len(s.points()))
	var derivatives *enclose.Tape
	for i, p := range s.points() {
		// The energy is known to fall only within the region, which must therefore surround the equilibrium.
		strictly := s.strictly && p.Proven && s.interior(enclosure(p))
		switch {
		case strictly && p.Stability == equilibrium.Stable:
			answers[i] = Yes // the energy falls strictly on every way in
		case strictly && (p.Stability == equilibrium.Saddle || p.Stability == equilibrium.Unstable):
			answers[i] = No // and on a way out
		case s.energy != nil && p.Isolated:
			if derivatives == nil {
				gradient := s.graph.Jacobian(s.energy)
				derivatives = s.graph.Tape(append(gradient, s.energy), s.graph.Jacobian(gradient...), s.graph.Rates)
			}
			answers[i] = s.secondDerivativeTest(derivatives, p)
		}
	}
	return answers
}

func (s *study) secondDerivativeTest(derivatives *enclose.Tape, p equilibrium.Point) Answer {
	n := len(p.State)
	isNotZero := func(x interval.Interval) bool { return !x.Is(0) }
	exact := !slices.ContainsFunc(derivatives.At(p.State).Group(2), isNotZero)
	flat := exact && !slices.ContainsFunc(derivatives.Group(0)[:n], isNotZero)
	box := interval.At(p.State)
	if !exact {
		if !p.Proven {
			return Undecided
		}
		box = enclosure(p)
	}
	// A box with some room in it sees a kink that passes through the equilibrium.
	first := derivatives.Over(box.Grown(1e-30, s.box.Widths())).Group(0)
	switch hessian := derivatives.Group(1); {
	case first.Flaws()&(interval.Jump|interval.Gap) != 0:
		return Undecided
	case first[:n].ExcludesZero() || curvesDown(hessian, n):
		return No
	case interval.PositiveDefinite(hessian, n) && (flat || s.falls && p.Proven && s.interior(box)):
		// Around a simple root the flow takes every direction, so an energy that never rises has no slope there.
		return Yes
	}
	return Undecided
}

func (s *study) interior(box interval.Box) bool {
	return s.box.Encloses(box.Grown(1e-12, s.box.Widths()))
}
