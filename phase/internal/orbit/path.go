package orbit

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/phase/internal/vector"
)

// bounds returns the least and the greatest value of each element along one period. On a smooth path, a parabola
// through the best sample and its neighbours finds what lies between them.
func bounds(p *vector.Path, smooth bool) (low, high []float64) {
	n := len(p.At(0))
	both := make([]float64, 2*n)
	low, high = both[:n:n], both[n:]
	for j := range n {
		least, greatest := j, j
		for at := j; at < len(p.States); at += n {
			if v := p.States[at]; v < p.States[least] {
				least = at
			} else if v > p.States[greatest] {
				greatest = at
			}
		}
		low[j], high[j] = p.States[least], p.States[greatest]
		if smooth {
			_, low[j] = vertex(p, least/n, j)
			_, high[j] = vertex(p, greatest/n, j)
		}
	}
	return low, high
}

// vertex returns the time and the value of the extremum of an element at a sample of one period, or the sample's own
// if it is none.
func vertex(p *vector.Path, i, j int) (time, value float64) {
	last := p.Len() - 1
	before, after := (i+last-1)%last+1, i%last+1 // the ends of the steps on either side
	early, late := p.Times[before]-p.Times[before-1], p.Times[after]-p.Times[after-1]
	rise, fall := (p.At(before)[j]-p.At(before - 1)[j])/early, (p.At(after)[j]-p.At(after - 1)[j])/late
	if !(rise*fall < 0) || early == 0 || late == 0 {
		return p.Times[i], p.At(i)[j]
	}
	curvature := (fall - rise) / (early + late)
	slope := rise + curvature*early
	return p.Times[i] - slope/(2*curvature), p.At(i)[j] - slope*slope/(4*curvature)
}

func extentOf(p *vector.Path) []float64 {
	low, high := p.Range()
	floats.Sub(high, low)
	return high
}

// An approach is a time at which a path is nearer to a state than just before and after.
type approach struct {
	time, gap float64
	turns     []float64 // by which its angles are ahead of the state's
}

// approaches lists those that are within a distance, taking the path to be straight between its samples.
func approaches(p *vector.Path, x []float64, m vector.Metric, within float64) (found []approach) {
	n := len(x)
	offset, chord := make([]float64, n), make([]float64, n)
	previous, closing := math.Inf(1), true
	var best approach
	sample := 0
	for i := 1; i <= p.Len(); i++ {
		gap, time := math.Inf(1), 0.0
		if i < p.Len() && !p.Jumps(i) {
			from, to := p.At(i-1), p.At(i)
			for j, unit := range m.Unit {
				offset[j], chord[j] = (from[j]-x[j]-wholeTurns(from[j]-x[j], m.Period, j))/unit, (to[j]-from[j])/unit
			}
			share := min(max(-dot(offset, chord)/max(dot(chord, chord), math.SmallestNonzeroFloat64), 0), 1)
			floats.AddScaled(offset, share, chord)
			gap, time = floats.Norm(offset, math.Inf(1)), p.Times[i-1]+share*(p.Times[i]-p.Times[i-1])
		}
		if closing && gap > previous && previous < within {
			best.turns = make([]float64, n)
			for j, v := range p.At(sample) {
				best.turns[j] = wholeTurns(v-x[j], m.Period, j)
			}
			found = append(found, best)
		}
		if gap != previous {
			closing = gap < previous
		}
		previous, best, sample = gap, approach{time: time, gap: gap}, i-1
	}
	return found
}

// wholeTurns returns the multiple of an angle's period that is nearest to a difference, and 0 for any other element.
func wholeTurns(difference float64, periods []float64, j int) float64 {
	if periods == nil || periods[j] == 0 {
		return 0
	}
	return periods[j] * math.Round(difference/periods[j])
}

// calmest returns the sample, between two times, that best serves as a node for shooting: where an error in timing
// moves the state along a nearly straight line, away from resets, and not in the slow passage by an equilibrium.
func calmest(p *vector.Path, scale []float64, from, to float64) (best int) {
	const clearance = 4 // a reset counts as a right-angle turn within a quarter of its distance
	m := vector.Metric{Unit: scale}
	var resets []float64
	mean := 0.0
	for i := 1; i < p.Len(); i++ {
		if p.Jumps(i) {
			resets = append(resets, p.Times[i])
		} else {
			mean += m.Distance(p.At(i), p.At(i-1)) / p.Duration()
		}
	}
	top := -1.0
	for i := 1; i < p.Len()-1; i++ {
		if p.Times[i] < from || p.Times[i] > to || p.Jumps(i) || p.Jumps(i+1) {
			continue
		}
		early, late := p.Times[i]-p.Times[i-1], p.Times[i+1]-p.Times[i]
		acceleration, speed, nearest := 0.0, p.Speed(i, m), p.Duration()
		for j, unit := range scale {
			change := (p.At(i + 1)[j]-p.At(i)[j])/late - (p.At(i)[j]-p.At(i - 1)[j])/early
			acceleration = max(acceleration, math.Abs(change)/unit*2/(early+late))
		}
		for _, t := range resets {
			nearest = min(nearest, math.Abs(math.Remainder(p.Times[i]-t, p.Duration())))
		}
		if score := min(speed/mean, 1) / (acceleration/speed + clearance/nearest); score > top {
			best, top = i, score
		}
	}
	return best
}
