package phase

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase/internal/branch"
	"github.com/dynsim/dynsim/phase/internal/orbit"
)

// Bifurcations follows the equilibria in the region and the cycles, stable or not, while a scalar parameter goes from
// one value to another, and locates their bifurcations. It needs no starting points.
//
// Each of show is a scalar expression in the system's names, whose value the diagram appends to its states.
// In a system of more than 64 states it follows the branches that attract somewhere, and those that they give rise to.
func Bifurcations(ctx context.Context, sys *model.System, parameter string, from, to float64, show ...string) (d *Diagram, err error) {
	defer expr.Catch(&err)
	s, err := newStudy(ctx, sys, Parameter{parameter, from, to})
	if err != nil {
		return nil, err
	}
	shown, err := s.expressions(show)
	if err != nil {
		return nil, err
	}
	d = &Diagram{Parameter: parameter, From: s.ranges[0].From, To: s.ranges[0].To, Region: s.ownRegion(), Totals: s.totals, Warnings: s.caveats()}
	equilibria, cycles, err := s.follow(ctx, s.family, 0, shown)
	if err != nil {
		return nil, err
	}
	d.addEquilibria(equilibria)
	s.addCycles(d, cycles)
	if len(shown) > 0 && !s.driven {
		err = s.appendShown(d, shown)
	}
	return d, err
}

func (d *Diagram) addEquilibria(found *branch.Diagram) {
	d.Complete, d.orbits, d.Warnings = found.Complete, found.Orbits, append(d.Warnings, found.Warnings...)
	for _, b := range found.Branches {
		d.Branches = append(d.Branches, Branch(b))
	}
	for _, p := range found.Points {
		d.Points = append(d.Points, Bifurcation{Type(p.Type), p.Value, p.State, Criticality(p.Criticality), p.Omega, p.Lyapunov, p.Copies})
	}
}

func (s *study) addCycles(d *Diagram, found *orbit.Result) {
	d.Warnings = append(d.Warnings, found.Warnings...)
	angles := s.sys.Angles()
	for _, b := range found.Branches {
		for i := range b.Values {
			b.States[i], b.Min[i], b.Max[i] = s.wrapped(angles, b.States[i], b.Min[i], b.Max[i])
		}
		d.Cycles = append(d.Cycles, CycleBranch(b))
	}
	for _, p := range found.Points {
		p.State, p.Min, p.Max = s.wrapped(angles, p.State, p.Min, p.Max)
		d.CyclePoints = append(d.CyclePoints, CycleBifurcation{Type(p.Type), p.Value, p.Period, p.State, p.Min, p.Max})
	}
	slices.SortStableFunc(d.CyclePoints, func(a, b CycleBifurcation) int { return cmp.Compare(a.Value, b.Value) })
}

// wrapped moves the angles of a cycle into the region by whole turns, and leaves out the phase of a drive. One that rotates
// spans the first turn.
func (s *study) wrapped(angles, state, low, high []float64) (_, _, _ []float64) {
	const whole = 0.999
	state, low, high = slices.Clone(state), slices.Clone(low), slices.Clone(high)
	for i, turn := range angles {
		if turn == 0 {
			continue
		}
		excess := func(angle float64) float64 { return turn * math.Floor((angle-s.region.Min[i])/turn) }
		state[i] -= excess(state[i])
		shift := excess((low[i] + high[i]) / 2)
		if low[i], high[i] = low[i]-shift, high[i]-shift; high[i]-low[i] > whole*turn {
			low[i], high[i] = s.region.Min[i], s.region.Min[i]+turn
		}
	}
	return s.withoutPhase(state), s.withoutPhase(low), s.withoutPhase(high)
}

func (s *study) expressions(texts []string) (nodes []*expr.Node, err error) {
	for _, text := range texts {
		node, err := s.sys.Expression(text)
		if err != nil {
			return nil, err
		}
		if node.Shape.Size() != 1 {
			return nil, invalid("%.60q has %d elements, and a diagram shows one number; pick an element, or take the mean or the max", text, node.Shape.Size())
		}
		nodes = append(nodes, expr.Reshape(node, nil))
	}
	return nodes, nil
}

// appendShown adds the values of some graphs to the states of the equilibria.
func (s *study) appendShown(d *Diagram, shown []*expr.Node) error {
	values, err := field.Compile(s.sys, shown...)
	if err != nil {
		return err
	}
	extended := func(x []float64, value float64) []float64 {
		values.Inputs[s.ranges[0].Input] = value
		return values.Append(slices.Clip(x), s.sys.Start, x)
	}
	for _, b := range d.Branches {
		for i, x := range b.States {
			b.States[i] = extended(x, b.Values[i])
		}
	}
	for i, p := range d.Points {
		d.Points[i].State = extended(p.State, p.Value)
	}
	return nil
}

// follow finds the equilibria and the cycles of a family in which one of the study's parameters varies.
func (s *study) follow(ctx context.Context, family *branch.Family, varied int, shown []*expr.Node) (*branch.Diagram, *orbit.Result, error) {
	equilibria := &branch.Diagram{}
	if !s.driven {
		equilibria = family.Diagram(ctx)
	}
	if s.cycles == nil {
		return equilibria, &orbit.Result{}, ctx.Err()
	}
	plan := orbit.Study{Inputs: family.Inputs(), Vary: s.ranges[varied], Scale: s.widths(), Show: shown}
	plan.Starts = func(value float64) [][]float64 {
		share := plan.Vary.Share(value)
		return slices.DeleteFunc(s.starts(equilibria, share, value), func(x []float64) bool {
			return family.BeyondThreshold(x, share) // a run from there might never fire
		})
	}
	for _, p := range equilibria.Points {
		if p.Type == branch.Fold {
			plan.Folds = append(plan.Folds, p.Value)
		} else if p.Type == branch.Hopf && (p.Unstable == 0 || s.sys.Size() <= branch.MaxDense) {
			plan.Hopfs = append(plan.Hopfs, orbit.Hopf{Value: p.Value, Omega: p.Omega, State: p.State, Vector: p.Vector})
		}
	}
	cycles, err := s.cycles.Follow(ctx, plan)
	return equilibria, cycles, cmp.Or(ctx.Err(), err)
}

// starts returns states from which runs may lead to a stable cycle: the initial one, one beside the most unstable
// equilibrium, and one anywhere in the region.
func (s *study) starts(equilibria *branch.Diagram, share, value float64) [][]float64 {
	const beside = 0.01
	anywhere := make([]float64, len(s.region.Min))
	Random{Region: s.region}.At(int(math.Round(1e3*share)), anywhere)
	starts, most := [][]float64{s.initial, anywhere}, 0
	for _, b := range equilibria.Branches {
		for i := 1; i < len(b.Values) && b.Unstable > most; i++ {
			if (b.Values[i-1] < value) != (b.Values[i] < value) {
				starts, most = append(starts[:2], vector.Between(b.States[i], anywhere, beside)), b.Unstable
			}
		}
	}
	return starts
}
