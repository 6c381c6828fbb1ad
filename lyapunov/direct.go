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
	scalars, err := s.graph.Scalars(s.sys.Energy)
	if s.whyNot = err; err == nil {
		s.energy, s.rate = scalars[0], s.graph.Along(s.graph.Rates, scalars[0])[0]
	}
}

// budget returns the number of boxes for a search in which each costs the given number of operations.
func (s *study) budget(operations, cost int) int {
	const fewestBoxes, bookkeeping = 200, 20 // the second is in operations for each side of a box
	return cmp.Or(s.Boxes, max(fewestBoxes, operations/(cost+bookkeeping*len(s.box))))
}

func (s *study) points() []equilibrium.Point {
	if s.Equilibria == nil {
		return nil
	}
	return s.Equilibria.Points
}

// enclosure returns the box that holds a proven equilibrium.
func enclosure(p equilibrium.Point) interval.Box { return interval.At(p.State).Grown(1, p.Error) }

// rounding is the fraction of a quantity below which a difference is put down to rounding.
const rounding = 1e-12

const discontinuous = interval.Jump | interval.Gap

func continuous(values interval.Box) bool { return values.Flaws()&discontinuous == 0 }
func negative(y interval.Interval) bool   { return y.Hi < 0 && y.Defined() }
func never(interval.Interval) bool        { return false }

// lipschitz reports whether the rates have bounded slopes in a box. The tape has the rates, and then their Jacobian.
func lipschitz(field *enclose.Tape, box interval.Box) bool {
	return continuous(field.Over(box).Group(0)) && field.Group(1).Bounded()
}
