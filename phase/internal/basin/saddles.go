package basin

import (
	"math"

	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// A run towards a homoclinic or heteroclinic cycle passes its saddles ever more closely, until numerical errors decide
// how long it stays and where it goes next. It then looks like a limit cycle or like chaos, and is neither.

// regrows reports whether an element grows back from underflow by degrees, and not by a kick. It keeps track of which
// ones have underflowed.
func regrows(p *vector.Path, underflowed []bool) bool {
	const from, to = 1e-200, 1e-100 // a range that growth takes many steps to cross, and that a kick skips
	for i := range p.Len() {
		for j, v := range p.At(i) {
			switch size := math.Abs(v); {
			case size > to:
				underflowed[j] = false
			case size > from && underflowed[j]:
				return true
			case size > 0 && size < underflow:
				underflowed[j] = true
			}
		}
	}
	return false
}

// dwellsNearSaddle reports whether a path comes to an equilibrium and leaves it again, and spends much of its time in such passages.
func (c *classifier) dwellsNearSaddle(p *vector.Path) bool {
	const leastShare = 0.05
	extent := extentOf(p, c.flow.Metric)
	root, stay, entry := c.root(p.Slowest(extent), 0), 0.0, math.NaN()
	for i := 1; root != nil && i < p.Len(); i++ {
		if was, is := extent.Within(p.At(i-1), root, narrow), extent.Within(p.At(i), root, narrow); is && !was {
			entry = p.Times[i]
		} else if was && !is && !math.IsNaN(entry) {
			stay += p.Times[i] - entry
		}
	}
	return stay > leastShare*p.Duration()
}
