package art

import "math"

// rounding is the relative difference below which two choices tie, or a match equals the vigilance.
const rounding = 1e-13

// A comparison holds a pattern's size, and its overlap and choice for each committed node and then a blank one if any is left.
type comparison struct {
	size              float64
	overlaps, choices []float64
}

// margins are the smallest differences in a run, which the equations must be able to resolve.
type margins struct {
	choice    float64 // between a winner and a node that it does not tie with, for each step in their index
	shortfall float64 // of a node that is reset, in summed activity
	size      float64 // of the faintest pattern
}

// note takes in a search that wanted some overlap, and ended at a winner or at -1.
func (m *margins) note(c *comparison, winner int, needed float64) {
	best := 0.0
	m.size = min(m.size, c.size)
	if winner >= 0 {
		best = c.choices[winner]
	}
	for j, choice := range c.choices {
		if lead := math.Abs(choice - best); winner >= 0 && lead > best*rounding {
			m.choice = min(m.choice, lead/math.Abs(float64(j-winner)))
		}
		if choice*(1+rounding) >= best && c.overlaps[j] < needed {
			m.shortfall = min(m.shortfall, needed-c.overlaps[j])
		}
	}
}
