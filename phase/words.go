package phase

import (
	"fmt"
	"strings"

	"github.com/dynsim/dynsim/model"
)

// Omitted says how a system that is [Frozen] at its start differs from the system, as in "at t = 0".
func Omitted(sys *model.System) (notes []string) {
	if !sys.Autonomous() && sys.Spec != nil {
		notes = append(notes, fmt.Sprintf("at t = %g", sys.Start))
	}
	if sys.Noisy() {
		notes = append(notes, "without noise")
	}
	return notes
}

// Held says which elements of a system the view holds still, as in "a slice at z = 1".
func (v *View) Held(sys *model.System) string {
	if n := sys.Size(); n > 6 {
		return fmt.Sprintf("a slice, with the other %d elements held at their initial values", n-2)
	}
	var held []string
	for i, x := range v.Through {
		if i != v.X && i != v.Y {
			held = append(held, fmt.Sprintf("%s = %.4g", sys.Label(i), x))
		}
	}
	return "a slice at " + strings.Join(held, ", ")
}
