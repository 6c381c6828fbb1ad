package sweep

import (
	"fmt"
	"slices"
	"strings"
)

// A design numbers the runs of a study: a full factorial design.
type design struct {
	axes          []*axis // of the study's Vary
	start, repeat *axis
	columns       []*axis   // the axes, then the start and the repeat if the study has them
	factors       []*factor // the slowest first
	runs          int
}

func newDesign(s *Study, seed uint64) (design, error) {
	d := design{start: indexAxis("start", 1), repeat: indexAxis("repeat", max(s.Repeats, 1)), runs: 1}
	if s.Samples < 0 || s.Repeats < 0 {
		return d, invalid("the numbers of samples and repeats cannot be negative")
	}
	if s.Starts != nil && s.Starts.IsEmpty() {
		return d, invalid("Study.Starts has no rows; leave it nil to start from the initial state")
	}
	sample := &factor{count: max(s.Samples, 1)}
	for _, given := range s.Vary {
		a, err := newAxis(given, s, seed)
		if err != nil {
			return d, err
		}
		a.factor = sample
		if !a.sampled() {
			a.factor = &factor{count: a.Count}
			d.factors = append(d.factors, a.factor)
		}
		d.axes = append(d.axes, a)
	}
	if s.Samples > 0 && !slices.ContainsFunc(d.axes, (*axis).sampled) {
		return d, invalid("there is nothing to sample; give a range without a count of values")
	}
	d.columns = slices.Clone(d.axes)
	if s.Starts != nil {
		d.start = indexAxis("start", s.Starts.RawMatrix().Rows)
		d.columns = append(d.columns, d.start)
	}
	if s.Redraw && s.Repeats < 2 {
		return d, invalid("drawing the model anew applies to repeats, and there are none; ask for 2 or more")
	}
	d.repeat.seed, d.repeat.rebuilt = s.Redraw, s.Redraw
	if s.Repeats > 1 {
		d.columns = append(d.columns, d.repeat)
	}
	d.factors = append(d.factors, sample, d.start.factor, d.repeat.factor)
	for _, f := range slices.Backward(d.factors) {
		if f.count > MaxRuns/d.runs {
			return d, invalid("the study has more than the limit of %d runs; use fewer values, or sample them", MaxRuns)
		}
		f.stride, d.runs = d.runs, d.runs*f.count
	}
	return d, nil
}

// locate returns the number of a run's build of the model, and its number among the runs of that build.
func (d *design) locate(run int) (variant, within int) {
	for _, f := range d.factors {
		if f.rebuilds {
			variant = variant*f.count + f.level(run)
		} else {
			within = within*f.count + f.level(run)
		}
	}
	return variant, within
}

// name words a run, as in "run 7 (tau = 2, start = 3)".
func (d *design) name(run int) string {
	var parts []string
	for _, a := range d.columns {
		parts = append(parts, fmt.Sprintf("%s = %g", a.Name, a.in(run)))
	}
	return strings.TrimSuffix(fmt.Sprintf("run %d (%s)", run, strings.Join(parts, ", ")), " ()")
}
