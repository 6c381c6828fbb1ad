package orbit

import (
	"fmt"
	"math"
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// runStarts holds a value of the parameter, with states whose runs may end on a cycle.
type runStarts struct {
	value  float64
	starts [][]float64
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
	if v.search == nil {
		v.search = &simulation{tracker: v.tracker}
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
