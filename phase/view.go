package phase

import (
	"fmt"
	"strings"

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

// Place returns the point of the plane at which a flat state lies. A single state lies on the line y = 0.
func (v *View) Place(state []float64) [2]float64 {
	if v.X == v.Y {
		return [2]float64{state[v.X], 0}
	}
	return [2]float64{state[v.X], state[v.Y]}
}

func (f *Flow) checkView(v View) error {
	n := f.System.Size()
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

// Held says which elements of a system the view holds still, as in "a slice at z = 1".
func (v *View) Held(sys *model.System) string {
	const mostListed = 4
	if others := sys.Size() - 2; others > mostListed {
		return fmt.Sprintf("a slice, with the other %d elements held at their initial values", others)
	}
	var held []string
	for i, x := range v.Through {
		if i != v.X && i != v.Y {
			held = append(held, fmt.Sprintf("%s = %.4g", sys.Label(i), x))
		}
	}
	return "a slice at " + strings.Join(held, ", ")
}
