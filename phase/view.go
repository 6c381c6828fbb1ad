package phase

import (
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/model"
)

// A View is a window on the plane of two elements of the state. With more than two, it is a slice.
type View struct {
	// X and Y are positions in the flat state. Both are 0 if there is only one.
	X, Y int
	// Min and Max are the corners of the window, as x and y.
	Min, Max [2]float64
	// Through is a flat state, which gives the other elements their values.
	Through []float64
}

// View returns the view of two elements over the flow's region, through the initial state. It panics if the state has
// no such elements.
func (f *Flow) View(x, y int) View {
	r := f.Region
	return View{x, y, [2]float64{r.Min[x], r.Min[y]}, [2]float64{r.Max[x], r.Max[y]}, f.System.Initial()}
}

// Grid returns so many cells along each side of the view. One state gets a single row, of eight times as many.
func (v *View) Grid(cells int) Grid {
	if v.X == v.Y {
		return Grid{*v, 8 * cells, 1}
	}
	return Grid{*v, cells, cells}
}

// Place returns the point of the plane at which a flat state lies. A single state lies on the line y = 0.
func (v *View) Place(state []float64) [2]float64 {
	if v.X == v.Y {
		return [2]float64{state[v.X], 0}
	}
	return [2]float64{state[v.X], state[v.Y]}
}

func (f *Flow) checkView(v View) error {
	n := len(f.scale)
	switch {
	case min(v.X, v.Y) < 0 || max(v.X, v.Y) >= n || v.X == v.Y && n > 1:
		return invalid("a view needs two different elements of the state")
	case len(v.Through) != n || !finite.All(v.Through):
		return invalid("a view must pass through a state of %d finite numbers; check the initial values", n)
	}
	for k := range 2 {
		if width := v.Max[k] - v.Min[k]; !finite.Is(width) || !(width > 1e-10*max(v.Max[k], -v.Min[k], 1e-290)) {
			return invalid("the window from %g to %g is empty or too narrow to draw", v.Min[k], v.Max[k])
		}
	}
	return nil
}

// place returns a point of the plane in widths of the window, from its bottom left corner.
func (v *View) place(p [2]float64) [2]float64 {
	return [2]float64{(p[0] - v.Min[0]) / (v.Max[0] - v.Min[0]), (p[1] - v.Min[1]) / (v.Max[1] - v.Min[1])}
}

// point is the inverse of place.
func (v *View) point(p [2]float64) [2]float64 {
	return [2]float64{v.Min[0] + p[0]*(v.Max[0]-v.Min[0]), v.Min[1] + p[1]*(v.Max[1]-v.Min[1])}
}

// shows reports whether a point is in the window, widened on all sides by a share of its width.
func (v *View) shows(p [2]float64, margin float64) bool {
	p = v.place(p)
	return min(p[0], p[1]) >= -margin && max(p[0], p[1]) <= 1+margin
}

// slice returns the flow of a view's two elements, with the others held and without events.
func (f *Flow) slice(v View) (*Flow, error) {
	key := [2]int{v.X, v.Y}
	plane, ok := f.slices.Load(key)
	if !ok {
		whole := f.View(v.X, v.Y)
		made, err := compile(sliced(f.System, v), equilibrium.Region{Min: whole.Min[:], Max: whole.Max[:]})
		if err != nil {
			return nil, err
		}
		plane, _ = f.slices.LoadOrStore(key, made)
	}
	held := slices.Clone(v.Through)
	held[v.X], held[v.Y] = 0, 0
	return plane.(*Flow).With(slices.Concat(f.inputs, held)...), nil
}

// sliced returns the system of two elements. Its last input is a flat state, with 0 in place of those two.
func sliced(sys *model.System, v View) *model.System {
	n := sys.Size()
	held := model.Input{Name: "held", Var: expr.Var("held", expr.Shape{n}), Default: make([]float64, n)}
	plane := &model.System{Time: sys.Time, Run: sys.Run, Solver: sys.Solver, Inputs: append(slices.Clone(sys.Inputs), held)}
	flat := held.Var
	for _, i := range []int{v.X, v.Y} {
		state, axis := model.State{Name: sys.Label(i), Var: expr.Var("element", nil), Initial: expr.Number(v.Through[i])}, make([]float64, n)
		axis[i] = 1
		flat = expr.Add(flat, expr.Mul(state.Var, expr.Const(expr.Array{Shape: expr.Shape{n}, Data: axis})))
		plane.States = append(plane.States, state)
	}
	states, at := map[*expr.Node]*expr.Node{}, 0
	for _, x := range sys.Vars() {
		states[x] = expr.Reshape(expr.Slice(flat, 0, at, at+x.Shape.Size()), x.Shape)
		at += x.Shape.Size()
	}
	rates := expr.Flatten(expr.Substitute(states, sys.Rates()...)...)
	plane.States[0].Rate, plane.States[1].Rate = expr.At(rates, v.X), expr.At(rates, v.Y)
	if sys.Energy != nil {
		plane.Energy = expr.Substitute(states, sys.Energy)[0]
	}
	return plane
}
