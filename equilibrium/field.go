package equilibrium

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/delay"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/model"
)

// MaxDense is the most states for which all eigenvalues are computed. Above it, the leading ones are found from the
// Jacobian's products with vectors.
const MaxDense = 200

// In a list of several points with more than manyStates states, each has only its first leadingVectors
// eigenvectors. All of them would take most of the time, and megabytes for each point.
const (
	manyStates     = 40
	leadingVectors = 6
)

// Field is the compiled rate of an autonomous system, with its derivatives. It serves one goroutine; [Field.Clone]
// makes another without compiling again. Its methods panic on a slice that does not have the length of the state.
type Field struct {
	// Scale is the size of a large change in each element of the state: at first the width of its region, or else
	// its initial size but at least 1.
	Scale []float64
	// Leading is the number of eigenvalues that Classify finds for more than MaxDense states, or with delays.
	Leading int

	sys       *model.System // without its delays
	rates     *field.Field
	delayed   *delay.Linearisation // nil without delays
	beyond    *field.Function      // nil without thresholds
	size      int
	piecewise bool
	inList    bool      // it classifies the points of a list
	periods   []float64 // of the angles that wrap, once a region is known
	work      float64   // of one evaluation

	solver     newton.Solver
	dense      newton.Dense
	operations float64 // spent on Newton's method so far
	factorised int     // Jacobians so far
}

// NewField compiles sys, with its inputs at their defaults. It refuses a system that depends on time or has noise.
// With delays, the rate and the Jacobian are those of a state that has always been where it is.
func NewField(sys *model.System) (f *Field, err error) {
	defer expr.Catch(&err)
	f = &Field{Scale: givenRanges(sys).Widths(), Leading: 6, sys: sys.Undelayed(), size: sys.Size()}
	if err := f.sys.RequireAutonomous("has no equilibria"); err != nil {
		return nil, err
	}
	if f.rates, err = field.New(f.sys); err != nil {
		return nil, err
	}
	if f.beyond, err = compileThresholds(f.sys); err != nil {
		return nil, err
	}
	if len(sys.Delays) > 0 {
		if f.delayed, err = delay.Compile(sys); err != nil {
			return nil, err
		}
	}
	f.work = expr.Work(f.sys.Rates()...)
	f.piecewise = slices.ContainsFunc(expr.Order(f.sys.Rates()...), (*expr.Node).IsRough)
	for i, x := range sys.Initial() {
		if math.IsInf(f.Scale[i], 0) {
			f.Scale[i] = max(1, math.Abs(x))
		}
	}
	return f, nil
}

// Clone returns a copy for another goroutine.
func (f *Field) Clone() *Field {
	g := *f
	g.Scale, g.rates, g.solver, g.dense = slices.Clone(f.Scale), f.rates.Clone(), newton.Solver{}, newton.Dense{}
	if f.delayed != nil {
		g.delayed = f.delayed.Clone()
	}
	if f.beyond != nil {
		g.beyond = f.beyond.Clone()
	}
	return &g
}

// SetInputs gives the flat values of the parameters that [model.System.Free] left open.
func (f *Field) SetInputs(values ...float64) {
	f.rates.SetInputs(values...)
	if f.delayed != nil {
		f.delayed.SetInputs(values...)
	}
	if f.beyond != nil {
		copy(f.beyond.Inputs, values)
	}
}

// Rate sets dst to the rate at the flat state x.
func (f *Field) Rate(dst, x []float64) { f.rates.Rate(dst, x) }

// Jacobian sets dst to the derivative of each rate (a row) by each element of the state. An empty dst is resized; it
// may also be a square slice of a larger matrix.
func (f *Field) Jacobian(dst *mat.Dense, x []float64) { f.rates.Jacobian(dst, x) }

func (f *Field) rateAt(x []float64) []float64 {
	rate := make([]float64, f.size)
	f.Rate(rate, x)
	return rate
}

// Distances, as shares of the scale.
const (
	coarse    = 1.0 / 64 // where the rates take their typical sizes, and a set of equilibria is told from a point
	fine      = 1e-6     // about how far rounding blurs a multiple root
	same      = 1e-9     // the accuracy of Newton's method at an ill-conditioned root
	adjacent  = 1e-11    // beyond rounding, but too near for a smooth function to change
	fewFloats = 1e-15
)

// metric measures distances as shares of the scale.
func (f *Field) metric() vector.Metric { return vector.Metric{Unit: f.Scale, Period: f.periods} }

// around returns states at a distance from x, in two pairs of opposite directions that favour no axis or diagonal.
func (f *Field) around(x []float64, distance float64) (states [][]float64) {
	offset := make([]float64, len(x))
	for _, frequency := range [2]float64{0.9, 3.6} {
		for i, v := range x {
			offset[i] = distance * max(f.Scale[i], math.Abs(v)) * math.Cos(frequency*float64(i+1))
		}
		states = append(states, vector.Moved(x, 1, offset), vector.Difference(x, offset))
	}
	return states
}

// withRounding widens a box, in place, by a few floats at each end.
func withRounding(box interval.Box) interval.Box {
	for i, x := range box {
		box[i] = interval.Mul(x, interval.New(1-fewFloats, 1+fewFloats))
	}
	return box
}

// rateSizes returns how large each rate is at a distance from x. At the coarse one, that is the yardstick for a rate that should be 0.
func (f *Field) rateSizes(x []float64, distance float64) []float64 {
	sizes := make([]float64, f.size)
	for _, y := range f.around(x, distance) {
		for i, r := range f.rateAt(y) {
			if finite.Is(r) {
				sizes[i] = max(sizes[i], math.Abs(r))
			}
		}
	}
	return sizes
}

// rests reports whether the rates at x are 0 to within rounding. Being small is not enough, as a rate is small in the
// tail of an exponential, or where two equilibria have just vanished.
func (f *Field) rests(x []float64) bool {
	const negligible, small = 1e-11, 1e-7 // shares of a rate's typical size
	rate, sizes := f.rateAt(x), f.rateSizes(x, coarse)
	if f.size > MaxDense { // one rate's size may be small by chance
		return finite.All(rate) && floats.Norm(rate, 2) <= 10*negligible*floats.Norm(sizes, 2)
	}
	for i, r := range rate {
		if !(math.Abs(r) <= negligible*sizes[i] || math.Abs(r) <= small*sizes[i] && f.isRounding(x, i, r)) {
			return false
		}
	}
	return true
}

// isRounding reports whether the value r of rate i changes by about its own size within a few floats of x, or is no
// more than the rounding of a term near 1.
func (f *Field) isRounding(x []float64, i int, r float64) bool {
	changes := func(y []float64) bool { return math.Abs(f.rateAt(y)[i]-r) >= math.Abs(r)/4 }
	return slices.ContainsFunc(f.around(x, 10*fewFloats), changes) || math.Abs(r) <= fewFloats
}

// flatRates returns the places of the rates that change by only a fraction of themselves within the fine distance of x.
// At a root, even a multiple one, a rate changes by far more.
func (f *Field) flatRates(x []float64) (flat []int) {
	rates, changes := f.rateAt(x), make([]float64, f.size)
	for _, y := range f.around(x, fine) {
		for i, r := range f.rateAt(y) {
			changes[i] = max(changes[i], math.Abs(r-rates[i]))
		}
	}
	for i, r := range rates {
		if changes[i] < math.Abs(r)/4 {
			flat = append(flat, i)
		}
	}
	return flat
}

// onJump reports whether the rates are far from 0 right beside the equilibrium x, where the Jacobian then says nothing.
func (f *Field) onJump(x []float64) bool {
	const far = 1e-3 // of a rate's typical size
	return f.piecewise && !slices.EqualFunc(f.rateSizes(x, adjacent), f.rateSizes(x, coarse), func(beside, typical float64) bool {
		return beside <= far*typical
	})
}

// BeyondThreshold reports whether an event's condition holds at x, and the event stops the run or changes a state that
// the condition tests. Runs that head for such an equilibrium are ended or sent back on the way.
func (f *Field) BeyondThreshold(x []float64) bool {
	return f.beyond != nil && f.beyond.Append(nil, 0, x)[0] != 0
}

// givenRanges returns the model's range for each element, or the whole line.
func givenRanges(sys *model.System) interval.Box {
	var box interval.Box
	for _, state := range sys.States {
		x := interval.Entire()
		if state.Region != nil {
			x = interval.New(state.Region.Min, state.Region.Max)
		}
		box = append(box, slices.Repeat(interval.Box{x}, state.Var.Shape.Size())...)
	}
	return box
}
