package sweep

import (
	"hash/fnv"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// A factor of the design is a grid axis, the sample, the start or the repeat. The number of a run
// has a digit for each, which is that factor's level in the run.
type factor struct {
	count, stride int
	rebuilds      bool // the model is built anew for each level
}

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
	if a.latin {
		return a.at(float64(permuted(i, a.count, a.key))+uniform(a.key, i), float64(a.count))
	}
	return a.at(uniform(a.key, i), 1)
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

func indexAxis(name string, count int) *axis {
	return &axis{Axis: Axis{Name: name, To: float64(count - 1), Count: count}, factor: &factor{count: count, stride: 1}, index: true}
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
	const rounds = 6
	for x := uint64(i); ; {
		left, right := x>>half, x&mask
		for round := range uint64(rounds) {
			left, right = right, left^mix(^key+(round<<32|right)*golden)&mask
		}
		x = left<<half | right
		if x < uint64(n) {
			return int(x)
		}
	}
}

// uniform returns the i-th random number of a key, strictly between 0 and 1.
func uniform(key uint64, i int) float64 {
	const fractionBits = 52
	return (float64(mix(key+uint64(i)*golden)>>(64-fractionBits)) + 0.5) / (1 << fractionBits)
}
