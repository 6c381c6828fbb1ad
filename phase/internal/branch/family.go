// Package branch follows the equilibria of a system along a parameter and locates their bifurcations, and follows
// those along a second parameter. Formulas are from Kuznetsov, Elements of Applied Bifurcation Theory, 3rd edition.
//
// It works on positions: the state with each element in a unit of its own, and then each parameter as a share of its range.
//
// Each file uses only those before it:
//   - the system at one position: family, linear, spectrum, totals
//   - steps along a curve of equilibria: problem, domain, monitor
//   - the types of the results, and the checks and coefficients of a bifurcation: result, critical
//   - all curves in one parameter, by [Family.Diagram]: search, seeds, switch, points, follow, folds, diagram
//   - bifurcations in two parameters, by [Family.Plane]: locus, plane
package branch

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/delay"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase/internal/continuation"
	"github.com/dynsim/dynsim/phase/internal/symmetry"
)

// Distances between positions, in the element that differs most.
const (
	same = 1e-7
	// near is the distance within which a branch point may be found again along a branch on which it is singular.
	near = 1e-4
	// beside is how far from a point the rates are sampled, to tell what a small value of them is.
	beside = 100 * near
)

func distance(a, b []float64) float64 { return floats.Distance(a, b, math.Inf(1)) }

// A Family is a system with the parameters that vary and a box of states. It serves one goroutine.
type Family struct {
	sys        *model.System
	field      *field.Field
	parameters []continuation.Parameter
	delays     *delay.Linearisation // nil without delays
	thresholds *equilibrium.Field   // nil without events
	// turns holds the period of each angle whose range is a whole turn, and 0 for any other element.
	turns     []float64
	inputs    []float64
	initial   []float64
	low, high []float64
	n         int
	unit      []float64
	group     *symmetry.Group // which a search finds, as it does the units
	// work counts arithmetic, roughly.
	work float64
	// rootsNotStable is the number in the latest spectrum with delays.
	rootsNotStable int

	x    []float64
	wide *mat.Dense // the latest Jacobian by the state and the inputs
}

// NewFamily compiles a system whose inputs include the parameters.
func NewFamily(sys *model.System, low, high []float64, parameters ...continuation.Parameter) (*Family, error) {
	f := &Family{
		sys: sys.Undelayed(), parameters: parameters, inputs: sys.Defaults(), initial: sys.Initial(),
		low: low, high: high, n: sys.Size(), unit: vector.Difference(high, low), x: make([]float64, sys.Size()),
	}
	f.joinEdges()
	var err error
	if len(sys.Events) > 0 {
		if f.thresholds, err = equilibrium.NewField(f.sys); err != nil {
			return nil, err
		}
	}
	if f.field, err = field.New(f.sys); err != nil {
		return nil, err
	}
	if f.field.Wide = true; len(sys.Delays) > 0 {
		f.delays, err = delay.Compile(sys)
	}
	return f, err
}

// joinEdges makes the range of each angle that has a whole turn exactly that, and moves its seam off the round value
// where rests and folds like to lie.
func (f *Family) joinEdges() {
	const nearlyWhole, shift = 0.999, 0.0037
	f.turns, f.low, f.high = make([]float64, f.n), slices.Clone(f.low), slices.Clone(f.high)
	for i, period := range f.sys.Angles() {
		if period > 0 && math.Abs(f.unit[i]/period-1) < 1-nearlyWhole {
			f.low[i] -= shift * period
			f.turns[i], f.high[i], f.unit[i] = period, f.low[i]+period, period
		}
	}
}

// Slice returns the family in which only one parameter varies, and the other is at a share of its range.
func (f *Family) Slice(varied int, share float64) *Family {
	slice, held := *f, f.parameters[1-varied]
	slice.parameters, slice.inputs, slice.work = f.parameters[varied:varied+1], slices.Clone(f.inputs), 0
	slice.inputs[held.Input] = held.Value(share)
	return &slice
}

// Inputs returns the flat inputs of the system. Those that vary have any value.
func (f *Family) Inputs() []float64 { return slices.Clone(f.inputs) }

// at gives the field the parameters of a position, and returns its state until the next call.
func (f *Family) at(position []float64) []float64 {
	for k, p := range f.parameters {
		f.inputs[p.Input] = p.Value(position[f.n+k])
	}
	f.field.SetInputs(f.inputs...)
	return floats.MulTo(f.x, position[:f.n], f.unit)
}

func (f *Family) state(position []float64) []float64 { return slices.Clone(f.at(position)) }

// inUnits returns a change of position as one of the state.
func (f *Family) inUnits(v []complex128) []complex128 {
	return cmplxs.MulTo(make([]complex128, f.n), v, cmplxs.Complex(make([]complex128, f.n), f.unit, make([]float64, f.n)))
}

func (f *Family) position(state []float64, shares ...float64) []float64 {
	return append(floats.DivTo(make([]float64, f.n, f.n+len(shares)), state, f.unit), shares...)
}

// equivalent reports whether two positions agree to within a tolerance, but for a symmetry.
func (f *Family) equivalent(a, b []float64, tolerance float64) bool {
	return distance(a[f.n:], b[f.n:]) <= tolerance && f.group.Equivalent(a, b, tolerance)
}

// derivative returns that of the rates along each of the directions in turn, all in the units of a position.
// A direction may leave out the parameters.
func (f *Family) derivative(position []float64, directions ...[]float64) []float64 {
	along := make([][]float64, len(directions))
	for k, direction := range directions {
		along[k] = make([]float64, f.n+len(f.inputs))
		floats.MulTo(along[k][:f.n], direction[:f.n], f.unit)
		for j, change := range direction[f.n:] {
			p := f.parameters[j]
			along[k][f.n+p.Input] = change * (p.To - p.From)
		}
	}
	f.work += f.productWork()
	result := make([]float64, f.n)
	f.field.Derivative(result, f.at(position), along...)
	floats.Div(result, f.unit)
	return result
}

// productWork is that of a product with the Jacobian, with what a Krylov method adds to each element.
func (f *Family) productWork() float64 {
	const overhead = 500
	return float64(f.n * (f.n + overhead))
}

// budget keeps a diagram to some seconds, but gives a large network enough products for a few branches.
func (f *Family) budget() float64 {
	const work, products = 4e10, 5e4
	return max(work, products*f.productWork())
}

func (f *Family) rate(position []float64) []float64 { return f.derivative(position) }
