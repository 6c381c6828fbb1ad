package portrait

import (
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase/internal/flow"
)

// Slice returns the flow of the elements x and y, without events and delays, while the others are held at a state.
func Slice(f *flow.Flow, x, y int, through []float64) (*flow.Flow, error) {
	key := [2]int{x, y}
	plane, ok := f.Slices.Load(key)
	if !ok {
		low, high := f.Region.Min, f.Region.Max
		made, err := flow.New(sliced(f, key, through), equilibrium.Region{Min: []float64{low[x], low[y]}, Max: []float64{high[x], high[y]}})
		if err != nil {
			return nil, err
		}
		plane, _ = f.Slices.LoadOrStore(key, made)
	}
	held := slices.Clone(through)
	held[x], held[y] = 0, 0
	return plane.(*flow.Flow).With(slices.Concat(f.Inputs, held)), nil
}

// sliced returns the system of two elements. Its last input is a flat state, with 0 in place of those two.
func sliced(f *flow.Flow, elements [2]int, through []float64) *model.System {
	sys, n := f.Unfiltered.Undelayed(), f.Own
	held := model.Input{Name: "held", Var: expr.Var("held", expr.Shape{n}), Default: make([]float64, n)}
	plane := &model.System{Time: sys.Time, Run: sys.Run, Solver: sys.Solver, Inputs: append(slices.Clone(sys.Inputs), held)}
	flat := held.Var
	for _, i := range elements {
		state, axis := model.State{Name: sys.Label(i), Var: expr.Var("element", nil), Initial: expr.Number(through[i])}, make([]float64, n)
		axis[i], state.Period = 1, f.PeriodOf(i)
		flat = expr.Add(flat, expr.Mul(state.Var, expr.Const(expr.Array{Shape: expr.Shape{n}, Data: axis})))
		plane.States = append(plane.States, state)
	}
	states, at := map[*expr.Node]*expr.Node{}, 0
	for _, x := range sys.Vars() {
		states[x] = expr.Reshape(expr.Slice(flat, 0, at, at+x.Shape.Size()), x.Shape)
		at += x.Shape.Size()
	}
	rates := expr.Flatten(expr.Substitute(states, sys.Rates()...)...)
	plane.States[0].Rate, plane.States[1].Rate = expr.At(rates, elements[0]), expr.At(rates, elements[1])
	if sys.Energy != nil {
		plane.Energy = expr.Substitute(states, sys.Energy)[0]
	}
	return plane
}
