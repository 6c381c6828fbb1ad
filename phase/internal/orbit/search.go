package orbit

import (
	"fmt"
	"math"
	"slices"

	"github.com/dynsim/dynsim/phase/internal/vector"
)

// A lead is a value of the parameter, with states whose runs may end on a cycle.
type lead struct {
	value  float64
	starts [][]float64
}

// searchValues spreads values over the range, with at least one between any two bifurcations that are not very close,
// since what attracts changes only at those.
func (v *survey) searchValues() (values []float64) {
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

// try follows the families of the new cycles to which a lead's runs settle.
func (v *survey) try(l lead) {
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
			v.followOffshoots()
		}
		known = append(v.stablePaths(l.value), v.scheme.path(found.Info.solution))
	}
}

// stablePaths returns roughly the known stable cycles at a value.
func (v *survey) stablePaths(value float64) (paths []*vector.Path) {
	const halvings = 8
	for _, f := range v.families {
		for _, s := range f.steps {
			below := v.value(s.From.Info) < value
			if below == (v.value(s.To.Info) < value) || max(s.From.Info.growth(0), s.To.Info.growth(0)) > critical {
				continue
			}
			var between solution
			for share, h := 0.5, 0.25; h > 1.0/(1<<halvings); h /= 2 {
				if s.To.Info.problem.decode(&between, s.Interpolate(share)); (between.inputs[v.Vary.Input] < value) == below {
					share += h
				} else {
					share -= h
				}
			}
			if path := v.scheme.path(&between); path != nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
