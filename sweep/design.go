package sweep

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// A factor of the design is a grid axis, the sample, the start or the repeat. The number of a run
// has a digit for each, which is that factor's level in the run.
type factor struct{ count, stride int }

func (f *factor) level(run int) int { return run / f.stride % f.count }

// An axis is an [Axis] with its place in the runs and in the model. Its value in any
// run is computed from the run's number alone.
type axis struct {
	Axis
	*factor
	index  bool // its value is its level, as for the start and the repeat
	listed bool // its values were given one by one
	latin  bool
	key    uint64 // of its random numbers

	name    string // without the index
	element []int  // nil for all elements
	state   bool   // it is an initial value
	seed    bool   // it sets the seed
	rebuilt bool   // the model is built anew for each of its values
}

// listedValues is the most values of a grid axis that are computed ahead.
const listedValues = 1 << 12

func newAxis(given Axis, s *Study, seed uint64) (*axis, error) {
	hash := fnv.New64a()
	hash.Write([]byte(given.Name))
	a := &axis{Axis: given, listed: len(given.Values) > 0, latin: s.Latin, key: mix(mix(seed) ^ hash.Sum64())}
	if a.listed {
		a.From, a.To, a.Count, a.Log = slices.Min(a.Values), slices.Max(a.Values), len(a.Values), false
	}
	switch width := a.To - a.From; {
	case !finite.Is(width):
		return nil, invalid("the values of %s must be finite", a.Name)
	case a.Log && !(a.To/a.From > 0 && a.From/a.To > 0):
		return nil, invalid("a logarithmic range cannot reach 0, and that of %s is %g to %g", a.Name, a.From, a.To)
	case a.Count < 0 || a.Count == 1 && width != 0:
		return nil, invalid("%s needs 2 or more values to go from %g to %g", a.Name, a.From, a.To)
	case a.Count == 0 && s.Samples == 0:
		return nil, invalid("%s has no count of values, and there are no samples; give one or the other", a.Name)
	}
	if !a.listed && 0 < a.Count && a.Count <= listedValues {
		a.Values = make([]float64, a.Count)
		for i := range a.Values {
			a.Values[i] = a.tidy(i)
		}
	}
	return a, nil
}

func (a *axis) sampled() bool { return a.Count == 0 }

func (a *axis) in(run int) float64 { return a.value(a.level(run)) }

// value returns the axis's value at a level of its factor.
func (a *axis) value(i int) float64 {
	switch {
	case a.index:
		return float64(i)
	case len(a.Values) > 0:
		return a.Values[i]
	case !a.sampled():
		return a.at(float64(i), float64(a.Count-1))
	}
	uniform := (float64(mix(a.key+uint64(i)*golden)>>12) + 0.5) / (1 << 52)
	if a.latin {
		return a.at(float64(permuted(i, a.count, a.key))+uniform, float64(a.count))
	}
	return a.at(uniform, 1)
}

// at returns the value that lies part/whole of the way along the range. The
// conversions forbid fused multiply-adds, which would differ between processors.
func (a *axis) at(part, whole float64) float64 {
	switch {
	case part == whole:
		return a.To
	case a.Log:
		return a.From * math.Pow(a.To/a.From, part/whole)
	}
	return a.From + float64((a.To-a.From)*part)/whole
}

// tidy returns a grid value without its rounding error: 0.3 for 0.30000000000000004, and a
// whole number for a size. It keeps the value if the grid is so fine that those digits count.
func (a *axis) tidy(i int) float64 {
	last := float64(a.Count - 1)
	value := a.at(float64(i), last)
	if i == 0 || i == a.Count-1 {
		return value
	}
	step := math.Abs(value - a.at(float64(i-1), last))
	const digits, rounding, negligible = 12, 1e-14, 1e-6 // that are kept; of a value; of a step
	short, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	switch change := math.Abs(short - value); {
	case !a.Log && math.Abs(value) < listedValues*rounding*step:
		return 0
	case change < negligible*step && change < rounding*max(math.Abs(value), step):
		return short
	}
	return value
}

// golden is the increment of SplitMix64 (Steele, Lea and Flood 2014).
const golden = 0x9e3779b97f4a7c15

// mix is the output function of the SplitMix64 generator.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// permuted returns where a random permutation of 0..n-1 takes i, without storing it. A Feistel
// network permutes the next power of four, and is applied until the result is below n.
func permuted(i, n int, key uint64) int {
	half := max((bits.Len(uint(n-1))+1)/2, 2)
	mask := uint64(1)<<half - 1
	for x := uint64(i); ; {
		left, right := x>>half, x&mask
		for round := range uint64(6) {
			left, right = right, left^mix(^key+(round<<32|right)*golden)&mask
		}
		x = left<<half | right
		if x < uint64(n) {
			return int(x)
		}
	}
}

func indexAxis(name string, count int) *axis {
	return &axis{Axis: Axis{Name: name, To: float64(count - 1), Count: count}, factor: &factor{count, 1}, index: true}
}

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
		if slices.ContainsFunc(d.columns, func(a *axis) bool { return a.rebuilt && a.factor == f }) {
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
