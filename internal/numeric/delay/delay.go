// Package delay linearises a system with delays at an equilibrium, and finds its rightmost characteristic roots.
package delay

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/model"
)

// An Equation is a linear delay equation: each term adds Weight * x[Column](t - Lag) to the rate of x[Row].
type Equation struct {
	Size  int
	Terms []Term
}

// A Term is an entry of an [Equation]. One that is not delayed has a Lag of 0.
type Term struct {
	Row, Column int
	Weight, Lag float64
}

// A Linearisation gives the linear equation at any equilibrium of a system. It serves one goroutine: see [Linearisation.Clone].
type Linearisation struct {
	size int
	// With every delayed value equal to the present one, these give the lags; the change in the delayed
	// expressions along a direction; and the gradient of a weighted sum of the rates, by the state and those values.
	lags, sources, gradients *field.Function
}

// Compile prepares the linearisation of an autonomous system, with its inputs at their defaults.
// A lag that depends on the state counts with its value at the equilibrium, which is exact to first order.
func Compile(sys *model.System) (l *Linearisation, err error) {
	defer expr.Catch(&err)
	variables, lags, sources := sys.Vars(), []*expr.Node{}, []*expr.Node{}
	present, used := map[*expr.Node]*expr.Node{}, expr.Order(sys.Rates()...)
	for _, d := range sys.Delays {
		if !slices.Contains(used, d.Var) {
			continue
		}
		if d.Lag.DependsOn(sys.Time) {
			return nil, expr.Errorf(d.Pos, "this delay varies with t, so there are no characteristic roots; hold it constant")
		}
		present[d.Var], variables = d.Of, append(variables, d.Var)
		lags, sources = append(lags, expr.Broadcast(d.Lag, d.Var.Shape)), append(sources, expr.Broadcast(d.Of, d.Var.Shape))
	}
	weights := expr.Var("weights", expr.Shape{sys.Size()})
	gradients := expr.Gradients(expr.Sum(expr.Mul(weights, expr.Flatten(sys.Rates()...))), variables...)
	// The state is itself a source, with no lag.
	lags, sources = append([]*expr.Node{expr.Zeros(weights.Shape)}, lags...), append(sys.Vars(), sources...)
	changes, directions := field.Along(sys.Vars(), sources)
	l = &Linearisation{size: sys.Size()}
	if l.lags, err = field.Compile(sys, lags...); err != nil {
		return nil, err
	}
	if l.sources, err = field.CompileWith(sys, directions, changes...); err != nil {
		return nil, err
	}
	if l.gradients, err = field.CompileWith(sys, []*expr.Node{weights}, expr.Substitute(present, gradients...)...); err != nil {
		return nil, err
	}
	return l, nil
}

// Clone returns a copy for another goroutine.
func (l *Linearisation) Clone() *Linearisation {
	return &Linearisation{l.size, l.lags.Clone(), l.sources.Clone(), l.gradients.Clone()}
}

// SetInputs gives the flat values of the parameters that [model.System.Free] left open.
func (l *Linearisation) SetInputs(values ...float64) {
	for _, f := range []*field.Function{l.lags, l.sources, l.gradients} {
		copy(f.Inputs, values)
	}
}

// At returns the equation for small deviations from the equilibrium x.
func (l *Linearisation) At(x []float64) Equation {
	lags, unit := l.lags.Append(nil, 0, x), make([]float64, l.size)
	var values []float64
	// nonzero visits the entries of a function's product with the unit vector i.
	nonzero := func(f *field.Function, i int, visit func(source int, value float64)) {
		unit[i] = 1
		values = f.Append(values[:0], 0, x, unit)
		unit[i] = 0
		for source, value := range values {
			if value != 0 {
				visit(source, value)
			}
		}
	}
	parts := make([][]Term, len(lags))
	for j := range l.size {
		nonzero(l.sources, j, func(k int, slope float64) { parts[k] = append(parts[k], Term{Column: j, Weight: slope, Lag: lags[k]}) })
	}
	eq := Equation{Size: l.size}
	for i := range l.size {
		places := map[Term]int{}
		nonzero(l.gradients, i, func(k int, slope float64) {
			for _, part := range parts[k] {
				key := Term{Row: i, Column: part.Column, Lag: part.Lag}
				place, known := places[key]
				if !known {
					place, places[key], eq.Terms = len(eq.Terms), len(eq.Terms), append(eq.Terms, key)
				}
				eq.Terms[place].Weight += slope * part.Weight
			}
		})
	}
	return eq
}

// LongestLag returns the longest lag of a term, or NaN if a lag is negative or a number is not finite.
func (eq Equation) LongestLag() float64 {
	longest := 0.0
	for _, t := range eq.Terms {
		if t.Lag < 0 || math.IsNaN(0*t.Lag*t.Weight) {
			return math.NaN()
		}
		longest = max(longest, t.Lag)
	}
	return longest
}

// A Root is a solution Vector * exp(Value * t) of an equation. The vector has length 1.
type Root struct {
	Value  complex128
	Vector []complex128
}

func compareRoots(a, b Root) int { return krylov.Compare(a.Value, b.Value) }

// frequencyBound bounds the imaginary parts of the roots to the right of a real part, and the real roots. It is the
// Perron root of the sizes of the terms, leaks aside, as the Collatz-Wielandt formula bounds it.
func (eq Equation) frequencyBound(realPart float64) (bound float64) {
	const iterations, floor = 20, 1e-100
	v, image := slices.Repeat([]float64{1}, eq.Size), make([]float64, eq.Size)
	sizes := make([]float64, len(eq.Terms))
	for k, t := range eq.Terms {
		if leak := t.Row == t.Column && t.Lag == 0 && t.Weight < 0; !leak {
			sizes[k] = math.Abs(t.Weight) * math.Exp(-realPart*t.Lag)
		}
	}
	bound = math.Inf(1)
	for range iterations {
		clear(image)
		for k, t := range eq.Terms {
			image[t.Row] += sizes[k] * v[t.Column]
		}
		ratio := floats.Max(floats.DivTo(image, image, v))
		if !(ratio < math.Inf(1)) || ratio == 0 {
			return min(bound, ratio)
		}
		bound = min(bound, ratio)
		for i := range v { // the root damps the oscillation of a cyclic matrix
			v[i] = max(v[i]*math.Sqrt(image[i]/ratio), floor)
		}
	}
	return bound
}
