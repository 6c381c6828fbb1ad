package phase

import (
	"context"
	"math"
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase/internal/branch"
	"github.com/dynsim/dynsim/phase/internal/continuation"
	"github.com/dynsim/dynsim/phase/internal/flow"
	"github.com/dynsim/dynsim/phase/internal/orbit"
)

// A Parameter is a scalar parameter of a system, with the range over which it varies.
type Parameter struct {
	Name     string
	From, To float64
}

// maxFollowed is the most states of a diagram: a thousand neurons with a few states each.
const maxFollowed = 4000

// A study is a system that is prepared for continuation in one or two parameters.
type study struct {
	sys     *model.System // with the parameters among its inputs, and no delays
	ranges  []continuation.Parameter
	region  equilibrium.Region
	initial []float64
	totals  int
	driven  bool
	family  *branch.Family
	cycles  *orbit.System // nil with delays
}

func newStudy(ctx context.Context, sys *model.System, parameters ...Parameter) (s *study, err error) {
	if sys.Size() > maxFollowed {
		return nil, invalid("branches are followed for up to %d states, and the model has %d; try a sweep", maxFollowed, sys.Size())
	}
	s = &study{}
	if sys, err = s.free(sys, parameters); err != nil {
		return nil, err
	}
	s.sys, s.initial = sys.Undelayed(), sys.Initial()
	s.driven = !sys.Noisy() && sys.DrivePeriods()(s.inputsAt(sys, generic, generic)) > 0
	if err := requireSteady(s.sys, s.driven, "has no bifurcation diagram"); err != nil {
		return nil, err
	}
	if s.driven && len(sys.Delays) > 0 {
		return nil, invalid("a model with both delays and a periodic drive has only cycles, and those are not followed with delays; try a sweep")
	}
	if err := s.findRegion(ctx); err != nil {
		return nil, err
	}
	if s.driven {
		if err := s.suspend(sys); err != nil {
			return nil, err
		}
		sys = s.sys
	}
	return s, s.compile(sys)
}

func (s *study) compile(sys *model.System) (err error) {
	if s.family, err = branch.NewFamily(sys, s.region.Min, s.region.Max, s.ranges...); err != nil {
		return err
	}
	if s.sys, s.totals = s.family.WithTotalsHeld(); s.totals > 0 {
		sys = s.sys
		s.family, err = branch.NewFamily(sys, s.region.Min, s.region.Max, s.ranges...)
	}
	for _, input := range sys.Inputs {
		if slices.ContainsFunc(s.ranges, func(p continuation.Parameter) bool { return p.Name == input.Name }) && !governs(sys, input) {
			return invalid("%.60s changes no equilibrium or cycle; vary a parameter that the rates depend on", input.Name)
		}
	}
	if len(sys.Delays) == 0 {
		s.cycles = orbit.New(sys)
	}
	return err
}

// free sets the ranges, and returns the system with the parameters as inputs and without events that change nothing.
func (s *study) free(sys *model.System, parameters []Parameter) (*model.System, error) {
	const narrowest = 1e-9 // of the ends: a narrower range has too few numbers in it
	var names []string
	for _, p := range parameters {
		from, to := min(p.From, p.To), max(p.From, p.To)
		if !finite.Is(to-from) || !(to-from > narrowest*max(to, -from)) {
			return nil, invalid("the range of %.60s must have two different finite ends, not %g and %g", p.Name, from, to)
		} else if slices.Contains(names, p.Name) {
			return nil, invalid("%.60s is varied twice; name two different parameters", p.Name)
		}
		names, s.ranges = append(names, p.Name), append(s.ranges, continuation.Parameter{Name: p.Name, From: from, To: to})
	}
	free, err := sys.Free(names...)
	if err != nil {
		return nil, err
	}
	free = free.WithoutDetectors()
	for i, state := range sys.States {
		free.States[i].Region = state.Region // in case the caller has changed it
	}
	first := 0
	for _, input := range free.Inputs {
		if k := slices.Index(names, input.Name); k >= 0 {
			if s.ranges[k].Input = first; len(input.Default) != 1 {
				return nil, invalid("%.60s must be one number; to vary an array, write it in terms of a new parameter", input.Name)
			}
		}
		first += len(input.Default)
	}
	return free, nil
}

// governs reports whether the rates, the delays or the events depend on an input.
func governs(sys *model.System, input model.Input) bool {
	graphs := sys.Rates()
	for _, d := range sys.Delays {
		graphs = append(graphs, d.Of, d.Lag)
	}
	for _, e := range sys.Events {
		graphs = append(graphs, e.When)
		for _, reset := range e.Set {
			graphs = append(graphs, reset.Value)
		}
	}
	return slices.Contains(expr.Order(graphs...), input.Var)
}

// findRegion takes the model's region, or else covers those derived in the middle and at the corners of the ranges.
// The elements of an array share a range, so that the region hides no symmetry.
func (s *study) findRegion(ctx context.Context) error {
	samples := [][]float64{{generic, generic}, {0, 0}, {1, 1}, {0, 1}, {1, 0}}
	for k, shares := range samples[:1+2*len(s.ranges)] {
		region, varies, err := regionOf(ctx, s.sys.WithInputs(s.inputsAt(s.sys, shares...)...), s.driven)
		switch {
		case err != nil:
			return err
		case region.Source == equilibrium.Given:
			s.region = region
			return nil
		case s.region.Min == nil:
			s.region = region
		case region.Source == s.region.Source: // an end of the range may be singular, as tau = 0 is
			vector.Widen(s.region.Min, s.region.Max, region.Min)
			vector.Widen(s.region.Min, s.region.Max, region.Max)
		}
		if !varies && k == 0 {
			break
		}
	}
	highs := s.sys.Split(s.region.Max)
	for k, low := range s.sys.Split(s.region.Min) {
		least, greatest := slices.Min(low.Data), slices.Max(highs[k].Data)
		for i := range low.Data {
			low.Data[i], highs[k].Data[i] = least, greatest
		}
	}
	return nil
}

// suspend makes the study one of a driven system's suspension, in which the phase of the drive is one more angle and
// the locked responses are cycles.
func (s *study) suspend(sys *model.System) error {
	period := s.drivePeriod(sys)
	if period == nil {
		return invalid("the period of the drive changes with the parameter, but not in proportion to it or its inverse; vary the period or the frequency itself, of a drive that has one")
	}
	sys, s.region = flow.Suspended(sys, s.region)
	s.sys = sys.Derive(func(d *model.System) {
		last := len(d.Inputs) - 1
		d.Substitute(map[*expr.Node]*expr.Node{d.Inputs[last].Var: period})
		d.Inputs = d.Inputs[:last]
	})
	s.initial = append(s.initial, 0)
	return nil
}

// drivePeriod returns the graph of the period, which must be proportional to the power -1, 0 or 1 of each parameter, or nil.
func (s *study) drivePeriod(sys *model.System) *expr.Node {
	const rounding = 1e-9
	periodAt, middle := sys.DrivePeriods(), s.inputsAt(sys, generic, generic)
	base := periodAt(middle)
	period, variables := expr.Number(base), expr.Flatten(sys.Arguments()[len(sys.States):]...)
	for _, p := range s.ranges {
		powers := []float64{-1, 0, 1}
		for _, share := range []float64{generic / 3, 1 - generic/4} {
			inputs := slices.Clone(middle)
			inputs[p.Input] = p.Value(share)
			ratio, change := inputs[p.Input]/middle[p.Input], periodAt(inputs)/base
			powers = slices.DeleteFunc(powers, func(power float64) bool { return !(math.Abs(math.Pow(ratio, power)/change-1) < rounding) })
		}
		if len(powers) == 0 {
			return nil
		} else if powers[0] != 0 {
			period = expr.Mul(period, expr.Apply("pow", expr.Scale(1/middle[p.Input], expr.At(variables, p.Input)), expr.Number(powers[0])))
		}
	}
	return period
}

// withoutPhase removes that of a drive, which is the last element of the state.
func (s *study) withoutPhase(x []float64) []float64 {
	if n := len(s.initial); s.driven {
		return slices.Concat(x[:n-1], x[n:])
	}
	return x
}

func (s *study) ownRegion() equilibrium.Region {
	return equilibrium.Region{Min: s.withoutPhase(s.region.Min), Max: s.withoutPhase(s.region.Max), Source: s.region.Source}
}

func (s *study) widths() []float64 { return vector.Difference(s.region.Max, s.region.Min) }

// generic is a share of a range at which a model is unlikely to be special.
const generic = 0.4713

func (s *study) inputsAt(sys *model.System, shares ...float64) []float64 {
	inputs := sys.Defaults()
	for k, p := range s.ranges {
		inputs[p.Input] = p.Value(shares[k])
	}
	return inputs
}

func (s *study) caveats() []string {
	if s.cycles == nil {
		return []string{"cycles are not followed in a model with delays; a sweep of their period and range shows the stable ones"}
	}
	return nil
}
