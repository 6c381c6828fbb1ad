package orbit

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// Follow returns the families of cycles that start at the Hopf points or that runs find, and those that branch from them.
func (s *System) Follow(ctx context.Context, study Study) (result *Result, err error) {
	defer expr.Catch(&err)
	v := &familySearch{tracker: s.tracker(ctx, study.Scale, study.Vary), Study: study, reached: make([]bool, len(study.Hopfs))}
	if v.search.tracker = v.tracker; len(study.Show) > 0 {
		v.shown = must(field.Compile(s.model, study.Show...))
	}
	for i, hopf := range study.Hopfs {
		if !v.reached[i] && v.goesOn() {
			v.reach(i)
			v.fromHopf(hopf)
			v.followBranchings()
		}
	}
	if study.Starts != nil {
		for _, value := range v.searchValues() {
			v.pendingRuns = append(v.pendingRuns, runStarts{value, study.Starts(value)})
		}
	}
	for ; len(v.pendingRuns) > 0 && v.goesOn(); v.pendingRuns = v.pendingRuns[1:] {
		v.try(v.pendingRuns[0])
	}
	v.dropFragments()
	v.warnOfLooseEnds()
	for i, f := range v.families {
		v.list(i, f)
		for _, text := range f.warnings {
			v.warn(text)
		}
	}
	return &v.Result, ctx.Err()
}

// searchValues spreads values over the range, with at least one between any two bifurcations that are not very close,
// since what attracts changes only at those.
func (v *familySearch) searchValues() (values []float64) {
	const widest, narrowest = 1.0 / 8, 2e-3 // shares of the range
	shares := []float64{0, 1}
	for _, value := range v.Folds {
		shares = append(shares, v.Vary.Share(value))
	}
	for _, hopf := range v.Hopfs {
		shares = append(shares, v.Vary.Share(hopf.Value))
	}
	for _, p := range v.Points {
		shares = append(shares, v.Vary.Share(p.Value))
	}
	slices.Sort(shares)
	for i, gap := range differences(shares) {
		parts := math.Ceil(gap / widest)
		for k := 0.0; k < parts && gap > narrowest; k++ {
			values = append(values, v.Vary.Value(shares[i]+gap*(k+offCentre)/parts))
		}
	}
	return values
}

// try follows the families of the new cycles to which some runs settle.
func (v *familySearch) try(l runStarts) {
	if share := v.Vary.Share(l.value); share < 0 || share > 1 {
		return
	}
	known := v.stablePaths(l.value)
	for _, x := range l.starts {
		found := v.search.cycleFrom(x, v.inputsAt(l.value), known)
		if found == nil {
			if v.search.doubt != "" && !v.doubted {
				v.doubted = true
				v.warn(fmt.Sprintf("cycles may be missing: at %.6g a run %s", l.value, v.search.doubt))
			}
			continue
		}
		if !v.knows(found.Info) && v.goesOn() {
			v.fromCycle(found)
			v.followBranchings()
		}
		known = append(v.stablePaths(l.value), v.scheme.path(found.Info.solution))
	}
}

// stablePaths returns roughly the known stable cycles at a value.
func (v *familySearch) stablePaths(value float64) (paths []*vector.Path) {
	for _, f := range v.families {
		for _, s := range f.steps {
			p := s.To.Info.problem
			axis := len(p.weights) - 1
			u := s.Crossing(axis, (value-p.base.inputs[v.Vary.Input])*p.weights[axis])
			if u == nil || max(s.From.Info.growth(0), s.To.Info.growth(0)) > critical {
				continue
			}
			if path := v.scheme.path(p.decode(&solution{}, u)); path != nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// dropFragments removes each broken family that another has covered since, from the other side of the break.
func (v *familySearch) dropFragments() {
	for _, f := range slices.Clone(v.families) {
		covered := func(other *family) bool {
			last := len(f.steps) - 1
			return other != f && !slices.ContainsFunc([]int{min(1, last), last / 2, last}, func(i int) bool { return !v.holds(other, f.steps[i].From.Info) })
		}
		if len(f.members) < 2 && !f.broken || f.broken && len(f.steps) > 0 && slices.ContainsFunc(v.families, covered) {
			v.families = slices.DeleteFunc(v.families, func(other *family) bool { return other == f })
		}
	}
}

// warnOfLooseEnds names each junction with a family that was never found, and that so has no point.
func (v *familySearch) warnOfLooseEnds() {
	for _, tip := range v.junctions {
		if !slices.ContainsFunc(v.Points, func(p Point) bool { return math.Abs(v.Vary.Share(p.Value)-v.share(tip)) < beyondTip }) {
			v.warn(v.describe(tip, "ends on another, which was not found,"))
		}
	}
}

// list cuts a family into branches.
func (v *familySearch) list(number int, f *family) {
	var branch *Branch
	add := func(m member) {
		branch.Values, branch.Periods = append(branch.Values, v.value(m.cycle)), append(branch.Periods, m.period())
		branch.States = append(branch.States, slices.Clone(m.node(0)))
		branch.Min, branch.Max = append(branch.Min, m.low), append(branch.Max, m.high)
	}
	for i := 1; i < len(f.members); i++ {
		from, to := f.members[i-1], f.members[i]
		if stable := from.unstable == 0 && to.unstable == 0; branch == nil || stable != branch.Stable {
			v.Branches = append(v.Branches, Branch{Family: number, Stable: stable})
			branch = &v.Branches[len(v.Branches)-1]
			add(from)
		}
		add(to)
	}
}
