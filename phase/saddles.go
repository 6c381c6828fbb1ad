package phase

import (
	"math"
	"slices"
)

// A run towards a homoclinic or heteroclinic cycle passes its saddles ever more closely, until numerical errors decide
// how long it stays and where it goes next. It then looks like a limit cycle or like chaos, and is neither.

const saddleDoubt = "a run passes saddles more closely than numbers can tell, as it does towards a homoclinic or heteroclinic cycle"

// underflows reports whether an element has decayed to where the solver no longer follows its size or its sign.
func underflows(v float64) bool { return v != 0 && math.Abs(v) < 1e-280 }

// revives reports whether an element grows back from underflow by degrees, and not by a kick. It keeps in lost which
// ones have underflowed.
func revives(p *Path, lost []bool) bool {
	for i := range p.Len() {
		for j, v := range p.At(i) {
			switch size := math.Abs(v); {
			case size > 1e-100:
				lost[j] = false
			case size > 1e-200 && lost[j]:
				return true
			case underflows(v):
				lost[j] = true
			}
		}
	}
	return false
}

// leaving reports whether an element is growing by factors, however small it still is.
func leaving(p *Path) bool {
	before := p.At(p.Len() * 7 / 8)
	for j, v := range p.last() {
		if before[j] != 0 && v/before[j] > 2 {
			return true
		}
	}
	return false
}

// haunts reports whether a moving path spends much of its time right beside one equilibrium.
func (s *seeker) haunts(p *Path) bool {
	const near = 1e-3
	unit, slowest, least := p.units(s.scale), 0, math.Inf(1)
	for i := 1; i < p.Len(); i++ {
		if speed := p.speed(i, unit); speed < least {
			slowest, least = i, speed
		}
	}
	root := slices.Clone(p.At(slowest))
	if !s.field.Newton(s.ctx, root) {
		return false
	}
	stay, visits := 0.0, 0
	for i := 1; i < p.Len(); i++ {
		if !within(p.At(i), root, unit, near) {
			continue
		}
		stay += p.Times[i] - p.Times[i-1]
		if !within(p.At(i-1), root, unit, near) {
			visits++
		}
	}
	return visits > 2 && stay > p.duration()/20
}
