package sweep

import (
	"math"
	"slices"
)

// A listener says what the measures want of an event.
type listener struct {
	records, keepsTimes bool
	// The two events of a Schmitt trigger: a rise counts only if a fall has come since the last.
	needsArming, armsPrevious bool
	// beginsRise marks the upward crossing of the lower level, on the way to the event numbered rise.
	beginsRise bool
	rise       int
}

// A train is the firings of one element of an event, after the transient.
type train struct {
	count       int
	first, last float64
	recent      []float64 // the latest times, if they are wanted
	riseTimes   []float64 // how long each of those took from the lower level to the upper, for an expression
	riseBegan   float64
	armed       bool
}

// keptTimes bounds the memory of a train. Patterns of up to half as many firings are recognised.
const keptTimes = 512

// trains hold those of one run, for each element of each event that is recorded.
type trains [][]train

func appendBounded(times []float64, t float64) []float64 {
	if len(times) == 2*keptTimes {
		times = append(times[:0], times[keptTimes:]...)
	}
	return append(times, t)
}

func (all trains) count(events []int) (count float64) {
	for _, event := range events {
		for i := range all[event] {
			count += float64(all[event][i].count)
		}
	}
	return count
}

// first returns the time of the first firing of some events, or NaN.
func (all trains) first(events []int) float64 {
	first := math.NaN()
	for _, event := range events {
		for _, t := range all[event] {
			if t.count > 0 && !(first < t.first) {
				first = t.first
			}
		}
	}
	return first
}

// mean returns that of a value over the elements of an event which have one, or NaN.
func (all trains) mean(event int, value func(*train) float64) float64 {
	sum, count := 0.0, 0.0
	for i := range all[event] {
		if x := value(&all[event][i]); !math.IsNaN(x) {
			sum, count = sum+x, count+1
		}
	}
	return sum / count
}

func (all trains) rate(event int) float64 {
	return all.mean(event, func(t *train) float64 {
		if t.count < 2 {
			return 0
		}
		return 1 / t.meanInterval()
	})
}

func (t *train) meanInterval() float64 { return (t.last - t.first) / float64(t.count-1) }

// lasts reports whether the firings go on to the end of the run: the silence there is no longer
// than twice the longest before it.
func (t *train) lasts(end float64) bool {
	_, longest := spans(t.recent, 1)
	return end-t.last <= 2*longest
}

// dies reports whether an oscillation is dying away. As its amplitude shrinks, it takes ever longer between the two
// fixed levels, while its period stays. On the way to a limit cycle that growth levels off, and in chaos it is not steady.
func (t *train) dies() bool {
	const (
		leastGrowth = 0.01 // of the rise time; a solver's own damping stays below it
		steady      = 0.75 // the least ratio of the later growth to the earlier: above 1 for exponential decay, 0.84 at a Hopf point
	)
	n := len(t.riseTimes)
	half := max(n/4, 1) // of the cycles that are judged, which are the latter ones
	if n <= 2*half {
		return false
	}
	rises, times := t.riseTimes[n-2*half-1:], t.recent[n-2*half-1:]
	first, middle, last := rises[0], rises[half], rises[2*half]
	shortest, longest := spans(times, 1)
	growth, slowing := last/first-1, longest/shortest-1
	return slices.IsSorted(rises) && growth > max(leastGrowth, 2*slowing) && last-middle >= steady*(middle-first)
}

// spans returns the least and the greatest time from a firing to that which is n later.
func spans(times []float64, n int) (least, greatest float64) {
	least, greatest = math.Inf(1), math.Inf(-1)
	for i := n; i < len(times); i++ {
		least, greatest = min(least, times[i]-times[i-n]), max(greatest, times[i]-times[i-n])
	}
	return least, greatest
}

// repeatTolerance is the relative error within which a pattern of firings counts as repeated. It lies
// well above a solver's errors, and a quasi-periodic train seldom returns so closely by chance.
const repeatTolerance = 1e-4

// pattern returns the fewest firings after which the latter half of the train repeats, and the
// time that they take; or NaN. A pattern must be seen twice, and accept judges the least and the
// greatest time that it takes.
func (t *train) pattern(accept func(firings int, least, greatest float64) bool) (firings int, duration float64) {
	for n := 1; 2*n < len(t.recent) && n <= keptTimes/2; n++ {
		times := t.recent[min(len(t.recent)/2, len(t.recent)-2*n-1):]
		// The last two repeats rule out most patterns at little cost.
		if least, greatest := spans(times[len(times)-n-2:], n); !accept(n, least, greatest) {
			continue
		}
		if least, greatest := spans(times, n); accept(n, least, greatest) {
			return n, t.last - times[len(times)-1-n]
		}
	}
	return 0, math.NaN()
}

// period returns the time after which the firings repeat, as after a whole burst. If they never do,
// as with noise or chaos, it returns the mean interval.
func (t *train) period(end float64) float64 {
	if !t.lasts(end) || t.dies() {
		return math.NaN()
	}
	shortest, longest := spans(t.recent[len(t.recent)/2:], 1)
	firings, duration := t.pattern(func(n int, least, greatest float64) bool {
		if n == 1 {
			return greatest-least <= repeatTolerance*least
		}
		return greatest-least <= repeatTolerance*(longest-shortest) // a longer pattern must explain why the intervals differ
	})
	if firings == 0 {
		return t.meanInterval()
	}
	return duration
}

// locking returns p/q if the train repeats after p firings and q periods of a drive, and otherwise NaN.
func (t *train) locking(end, drive float64) float64 {
	if t.count == 0 {
		return 0
	}
	firings, duration := t.pattern(func(_ int, least, greatest float64) bool {
		whole := max(math.Round(least/drive), 1)
		return whole-least/drive <= repeatTolerance && greatest/drive-whole <= repeatTolerance
	})
	if !t.lasts(end) {
		return math.NaN()
	}
	return float64(firings) / math.Round(duration/drive)
}
