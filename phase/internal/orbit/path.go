package orbit

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/vector"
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
			low[j], high[j] = vertex(p, least/n, j), vertex(p, greatest/n, j)
		}
	}
	return low, high
}

// vertex returns the extremum of an element at a sample of one period, or the sample's own
// if it is none.
func vertex(p *vector.Path, i, j int) float64 {
	last := p.Len() - 1
	before, after := (i+last-1)%last+1, i%last+1 // the ends of the steps on either side
	early, late := p.Times[before]-p.Times[before-1], p.Times[after]-p.Times[after-1]
	rise, fall := (p.At(before)[j]-p.At(before - 1)[j])/early, (p.At(after)[j]-p.At(after - 1)[j])/late
	if !(rise*fall < 0) || early == 0 || late == 0 {
		return p.At(i)[j]
	}
	curvature := (fall - rise) / (early + late)
	slope := rise + curvature*early
	return p.At(i)[j] - slope*slope/(4*curvature)
}

// resetTimes returns those at which a path's state jumps, each once.
func resetTimes(p *vector.Path) (times []float64) {
	for i := 1; i < p.Len(); i++ {
		if p.Jumps(i) && !slices.Equal(p.At(i), p.At(i-1)) {
			times = append(times, p.Times[i])
		}
	}
	return slices.Compact(times)
}

// An approach is a time at which a path is nearer to a state than just before and after.
type approach struct {
	time, gap float64
	turns     []float64 // by which its angles are ahead of the state's
}

func byGap(a, b approach) int { return cmp.Compare(a.gap, b.gap) }

// approaches lists those that are within a distance, taking the path to be straight between its samples.
func approaches(p *vector.Path, x []float64, m vector.Metric, within float64) (found []approach) {
	offset, chord := make([]float64, len(x)), make([]float64, len(x))
	previous, closing := math.Inf(1), true
	var best approach
	sample := 0
	for i := 1; i <= p.Len(); i++ {
		gap, time := math.Inf(1), 0.0
		if i < p.Len() && !p.Jumps(i) {
			from, to := p.At(i-1), p.At(i)
			for j, unit := range m.Unit {
				offset[j], chord[j] = m.Gap(j, from[j], x[j])/unit, (to[j]-from[j])/unit
			}
			share := min(max(-vector.Dot(offset, chord)/max(vector.Dot(chord, chord), math.SmallestNonzeroFloat64), 0), 1)
			floats.AddScaled(offset, share, chord)
			gap, time = floats.Norm(offset, math.Inf(1)), p.Times[i-1]+share*(p.Times[i]-p.Times[i-1])
		}
		if closing && gap > previous && previous < within {
			best.turns = vector.Difference(vector.Difference(p.At(sample), x), m.Difference(p.At(sample), x))
			found = append(found, best)
		}
		if gap != previous {
			closing = gap < previous
		}
		previous, best, sample = gap, approach{time: time, gap: gap}, i-1
	}
	return found
}

// speedGains returns for each step of a path how much the logarithm of its speed rises, while that is below the mean.
func speedGains(p *vector.Path, scale []float64) []float64 {
	m, rises := vector.Metric{Unit: scale}, make([]float64, p.Len()-1)
	mean := p.Length(m) / p.Duration()
	for i := 2; i < p.Len(); i++ {
		if before, after := p.Speed(i-1, m), p.Speed(i, m); 0 < before && before < after && after < mean {
			rises[i-1] = math.Log(after / before)
		}
	}
	return rises
}

// nodeTimes returns a time in the middle half of each of some windows that make up a path, or anywhere in a lone one.
// It is the sample that best serves as a node for shooting.
func nodeTimes(p *vector.Path, scale, windows []float64) (times []float64) {
	scores, begin, margin := nodeScores(p, scale), 0.0, 0.25
	if len(windows) == 1 {
		margin = 0
	}
	for _, window := range windows {
		from, _ := slices.BinarySearch(p.Times, begin+margin*window)
		to, _ := slices.BinarySearch(p.Times, begin+(1-margin)*window)
		if from < to && floats.Max(scores[from:to]) > 0 {
			times = append(times, p.Times[from+floats.MaxIdx(scores[from:to])])
		}
		begin += window
	}
	if times == nil {
		return []float64{0}
	}
	return times
}

// nodeScores is high at a sample where an error in timing moves the state along a nearly straight line: away from
// resets and jumps, and not in the slow passage by an equilibrium.
func nodeScores(p *vector.Path, scale []float64) []float64 {
	const clearance = 4 // a reset counts as a right-angle turn within a quarter of its distance
	m, scores := vector.Metric{Unit: scale}, make([]float64, p.Len())
	mean, resets := p.Length(m)/p.Duration(), resetTimes(p)
	for i := 1; i < p.Len()-1; i++ {
		speed := p.Speed(i, m)
		if p.Jumps(i) || p.Jumps(i+1) || speed == 0 {
			continue
		}
		early, late := p.Times[i]-p.Times[i-1], p.Times[i+1]-p.Times[i]
		acceleration, nearest := 0.0, p.Duration()
		for j, unit := range scale {
			change := (p.At(i + 1)[j]-p.At(i)[j])/late - (p.At(i)[j]-p.At(i - 1)[j])/early
			acceleration = max(acceleration, math.Abs(change)/unit*2/(early+late))
		}
		for _, t := range resets {
			nearest = min(nearest, math.Abs(math.Remainder(p.Times[i]-t, p.Duration())))
		}
		room := min(early, late) * float64(p.Len()) / p.Duration() // steps crowd at a jump of the rates
		scores[i] = min(speed/mean, 1) * min(room, 1) / (acceleration/speed + clearance/nearest)
	}
	return scores
}
