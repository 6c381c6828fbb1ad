package sweep

import (
	"hash/fnv"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// A digit is one place in the number of a run: a grid axis, the sample, the start or the repeat.
type digit struct {
	count, stride int
	name          string
}

func (d *digit) of(run int) int { return run / d.stride % d.count }

// An axis is an [Axis] with its place in the runs and in the model. Its value in any
// run is computed from the run's number alone.
type axis struct {
	Axis
	*digit
	latin bool
	key   uint64 // of its random numbers

	name    string // without the index
	element []int  // nil for all elements
	state   bool   // it is an initial value
	rebuilt bool   // the model is built anew for each of its values
}

// listedValues is the most values of a grid axis that are computed ahead.
const listedValues = 1 << 12

func newAxis(given Axis, s *Study, seed uint64) (*axis, error) {
	hash := fnv.New64a()
	hash.Write([]byte(given.Name))
	a := &axis{Axis: given, latin: s.Latin, key: mix(mix(seed) ^ hash.Sum64())}
	if len(a.Values) > 0 {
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
	if len(a.Values) == 0 && 0 < a.Count && a.Count <= listedValues {
		a.Values = make([]float64, a.Count)
		for i := range a.Values {
			a.Values[i] = a.tidy(i)
		}
	}
	return a, nil
}

func (a *axis) sampled() bool { return a.Count == 0 }

// value returns the axis's value at a position of its digit.
func (a *axis) value(i int) float64 {
	switch {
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
	short, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'e', 11, 64), 64)
	switch change := math.Abs(short - value); {
	case !a.Log && math.Abs(value) < 1e-11*step:
		return 0
	case change < 1e-6*step && change < 1e-14*max(math.Abs(value), step):
		return short
	}
	return value
}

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

// A design numbers the runs of a study.
type design struct {
	axes                  []*axis
	digits                []*digit // the slowest first
	sample, start, repeat *digit
	runs                  int
}

func newDesign(s *Study, seed uint64) (design, error) {
	d := design{sample: &digit{count: max(s.Samples, 1)}, runs: 1}
	d.start, d.repeat = &digit{count: 1, name: "start"}, &digit{count: max(s.Repeats, 1), name: "repeat"}
	if s.Samples < 0 || s.Repeats < 0 {
		return d, invalid("the numbers of samples and repeats cannot be negative")
	}
	if s.Starts != nil {
		d.start.count, _ = s.Starts.Dims()
	}
	for _, given := range s.Vary {
		a, err := newAxis(given, s, seed)
		if err != nil {
			return d, err
		}
		a.digit = d.sample
		if !a.sampled() {
			a.digit = &digit{count: a.Count}
			d.digits = append(d.digits, a.digit)
		}
		d.axes = append(d.axes, a)
	}
	if s.Samples > 0 && !slices.ContainsFunc(d.axes, (*axis).sampled) {
		return d, invalid("there is nothing to sample; give a range without a count of values")
	}
	d.digits = append(d.digits, d.sample, d.start, d.repeat)
	for _, place := range slices.Backward(d.digits) {
		if place.count > MaxRuns/d.runs {
			return d, invalid("the study has more than the limit of %d runs; use fewer values, or sample them", MaxRuns)
		}
		place.stride, d.runs = d.runs, d.runs*place.count
	}
	return d, nil
}

// rebuilds reports whether the model is built anew when a digit changes.
func (d *design) rebuilds(place *digit) bool {
	return slices.ContainsFunc(d.axes, func(a *axis) bool { return a.rebuilt && a.digit == place })
}
