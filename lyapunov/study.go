package lyapunov

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/internal/proof/network"
	"github.com/dynsim/dynsim/model"
)

// maxStates is the most states for which all equilibria are sought. Above it, regions of attraction are proven for the
// equilibria that runs lead to.
const maxStates = 40

// maxPaved is the most states for which the levels of an energy are searched box by box.
const maxPaved = 4

// Settings bound the searches of [Analyze]. Zero values choose defaults.
type Settings struct {
	// Boxes is the most boxes in any one search. The default falls with the size of the equations, so that a search
	// takes well under a second.
	Boxes int
	// MaxRegions is how many stable equilibria get a proof of their region, beginning with the one that the initial
	// state leads to. By default all do if that takes under a minute, and otherwise those of a few seconds.
	MaxRegions int
	// NoRegions skips the regions of attraction, and the memories.
	NoRegions bool
	// Patterns has a start in each row, for [Analysis.Memories]. The default is the patterns that the system's family stores.
	Patterns *mat.Dense
	// Progress, if set, is told the fraction of the regions that is done.
	Progress func(done float64)
}

// A study carries one system through the steps of Analyze.
type study struct {
	Settings
	Analysis
	sys      *model.System
	box      interval.Box
	patterns [][]float64 // the rows of Patterns

	net        *network.Network // nil if the system is none, or has delays
	notNetwork error

	runs   *simulator
	probes []ending

	derivatives  *enclose.Tape  // for the test of second derivatives
	graph        *enclose.Graph // nil if the rates cannot be written out in scalars
	energy, rate *expr.Node     // in graph; nil if the energy cannot
	whyNot       error

	// falls means that the rate is proven not positive at every state of the region, and strictly that it is negative
	// except at equilibria.
	falls, strictly bool
	// jumps means that the rates may jump. A run may then stay on a switch, so a proof must cover the switch itself.
	jumps bool
}

func newStudy(sys *model.System, settings *Settings) (*study, error) {
	const consequence = "cannot be studied by Lyapunov's direct method"
	if err := cmp.Or(sys.Undelayed().RequireAutonomous(consequence), refuseResets(sys, consequence)); err != nil {
		return nil, err
	}
	s := &study{Settings: *cmp.Or(settings, &Settings{}), sys: sys, Analysis: Analysis{Theorems: sys.Theorems()}}
	if family, ok := sys.Family.(model.Associative); ok && s.Patterns == nil {
		s.Patterns = family.Patterns(sys)
	}
	switch {
	case s.Boxes < 0:
		return nil, expr.Errorf(expr.Pos{}, "Settings.Boxes is %d; give a positive number, or 0 for the default", s.Boxes)
	case s.MaxRegions < 0:
		return nil, expr.Errorf(expr.Pos{}, "Settings.MaxRegions is %d; give a positive number, or 0 for the default", s.MaxRegions)
	case s.Patterns != nil && s.Patterns.RawMatrix().Cols != sys.Size():
		return nil, expr.Errorf(expr.Pos{}, "Settings.Patterns has %d columns; give it one for each of the %d elements of the state", s.Patterns.RawMatrix().Cols, sys.Size())
	case len(sys.Delays) == 0:
		s.net, s.notNetwork = network.Recognise(sys)
	}
	for i := 0; s.Patterns != nil && i < s.Patterns.RawMatrix().Rows; i++ {
		s.patterns = append(s.patterns, s.Patterns.RawRowView(i))
	}
	return s, nil
}

// refuseResets returns an error if an event changes the state.
func refuseResets(sys *model.System, consequence string) error {
	for i, e := range sys.Events {
		if !slices.ContainsFunc(e.Set, func(r model.Reset) bool { return r.Value != sys.States[r.State].Var }) {
			continue
		}
		var pos expr.Pos
		if sys.Spec != nil && len(sys.Spec.Events) == len(sys.Events) {
			pos = sys.Spec.Events[i].Pos
		}
		return expr.Errorf(pos, "the event %s resets the state, so the model %s; remove the event to study the flow between resets", e.Name, consequence)
	}
	return nil
}

// locate sets the region, and the equilibria if it is to find them, and prepares for runs.
func (s *study) locate(ctx context.Context, find bool) (err error) {
	const fewStates, starts = 3, 100 // only stable equilibria get a region, and they are the easy ones to find
	if find {
		search := &equilibrium.Settings{Boxes: s.Boxes}
		if s.sys.Size() > fewStates {
			search.Starts = starts
		}
		if s.sys.Size() > maxPaved && s.Global.Proven {
			search.Boxes, search.Starts = -1, fewStates // there is only one
		}
		if s.Equilibria, err = equilibrium.Find(ctx, s.sys, search); err == nil {
			s.Region = s.Equilibria.Region
			if s.Global.Proven && len(s.Equilibria.Points) == 1 {
				s.Equilibria.Complete, s.Equilibria.Reason = true, ""
			}
		}
	} else {
		s.Region, err = equilibrium.RegionOf(ctx, s.sys.Undelayed())
	}
	if err != nil {
		return err
	}
	s.box = interval.Between(s.Region.Min, s.Region.Max)
	s.runs, err = newSimulator(s.sys, s.box.Widths())
	return err
}

// writeOut writes the equations in scalars, unless they are too many for that to be of use.
func (s *study) writeOut() {
	if s.sys.Size() > maxStates && s.net != nil {
		s.whyNot = enclose.ErrTooLarge
		return
	}
	s.graph, s.whyNot = enclose.NewGraph(s.sys)
	if s.whyNot != nil || s.sys.Energy == nil {
		return
	}
	if s.sys.Size() > maxStates {
		s.whyNot = enclose.ErrTooLarge
		return
	}
	scalars, err := s.graph.Scalars(s.sys.Energy)
	if s.whyNot = err; err == nil {
		s.energy, s.rate = scalars[0], s.graph.Along(s.graph.Rates, scalars[0])[0]
	}
}

func (s *study) points() []equilibrium.Point {
	if s.Equilibria == nil {
		return nil
	}
	return s.Equilibria.Points
}

func statesOf(lists ...[]equilibrium.Point) (states [][]float64) {
	for _, p := range slices.Concat(lists...) {
		states = append(states, p.State)
	}
	return states
}

// enclosure returns the box that holds a proven equilibrium.
func enclosure(p equilibrium.Point) interval.Box { return interval.At(p.State).Grown(1, p.Error) }

const discontinuous = interval.Jump | interval.Gap

func negative(y interval.Interval) bool { return y.Hi < 0 && y.Defined() }
func never(interval.Interval) bool      { return false }

// lipschitz reports whether the rates have bounded slopes in a box. The tape has the rates, and then their Jacobian.
func lipschitz(field *enclose.Tape, box interval.Box) bool {
	return field.Over(box).Group(0).Continuous() && field.Group(1).Bounded()
}

// worthProbing reports whether to make run i. One that does not come to rest is costly, so few of those are made.
func (s *study) worthProbing(i int) bool {
	const mostRestless = 2
	restless := 0
	for _, end := range s.probes[:min(i, len(s.probes))] {
		if end.rest == nil {
			restless++
		}
	}
	return i < probeCount && restless < mostRestless
}

// probe returns the ending of run i, which starts at the initial state if i is 0, and otherwise at a random one.
func (s *study) probe(ctx context.Context, i int) ending {
	for len(s.probes) <= i {
		start := s.sys.Initial()
		if k := len(s.probes); k > 0 { // the distances go down from half the region's by factors of 2, and start again
			const distances = 4
			size := math.Ldexp(math.Sqrt(float64(len(start))), -2-k%distances)
			direction := randomDirection(s.sys.Seed+uint64(k), len(start))
			floats.Mul(direction, s.box.Widths())
			floats.AddScaledTo(start, s.box.Mid(), size, direction)
		}
		s.probes = append(s.probes, s.runs.follow(ctx, start))
	}
	return s.probes[i]
}
