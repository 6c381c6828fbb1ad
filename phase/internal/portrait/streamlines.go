package portrait

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// Lengths are in widths of the window.
const (
	spacing   = 1.0 / 17      // between a streamline and the seeds of its neighbours
	clearance = spacing / 2.2 // the closest that two come
	stride    = 1.0 / 200
	bins      = 17
)

// A placer lays evenly spaced streamlines, as Jobard and Lefer (1997) do: each starts beside an earlier one, and ends
// where it comes too close to any.
type placer struct {
	window Window
	rates  func([2]float64) [2]float64
	taken  [bins * bins][]sample
	count  int
}

// A sample is a point of a streamline, with the number of its line and of its step from the seed.
type sample struct {
	at         [2]float64
	line, step int
}

func streamlines(window Window, rates func([2]float64) [2]float64) []Line {
	const shortest, seedEvery = 24, 6 // steps
	const scatter, first = 110, 90    // bins: a stride with no factor in common with their number visits each once
	w := &placer{window: window, rates: rates}
	var lines []Line
	var seeds Line
	for k := 0; k < bins*bins || len(seeds) > 0; seeds = seeds[1:] {
		if len(seeds) == 0 { // all over the window, for parts that no line leads to
			cell := (k*scatter + first) % (bins * bins)
			seeds = Line{{(float64(cell%bins) + 0.4) / bins, (float64(cell/bins) + 0.6) / bins}}
			k++
		}
		seed := seeds[0]
		w.count++
		if w.crowded(sample{seed, w.count, 0}, 0.95*spacing) {
			continue
		}
		line := w.follow(seed, -1)
		slices.Reverse(line)
		if line = slices.Concat(line, Line{seed}, w.follow(seed, 1)); len(line) < shortest {
			for _, p := range line {
				*w.bin(p) = slices.DeleteFunc(*w.bin(p), func(s sample) bool { return s.line == w.count })
			}
			continue
		}
		for i, p := range line {
			if i%seedEvery == 0 {
				d := w.direction(p)
				seeds = append(seeds, [2]float64{p[0] - spacing*d[1], p[1] + spacing*d[0]}, [2]float64{p[0] + spacing*d[1], p[1] - spacing*d[0]})
			}
			line[i] = window.point(p)
		}
		lines = append(lines, line)
	}
	return lines
}

// dashes stand in for streamlines, at the cost of one evaluation each.
func dashes(window Window, rates func([2]float64) [2]float64) (lines []Line) {
	const side, reach = 10, 0.04
	w := &placer{window: window, rates: rates}
	for k := range side * side {
		p := [2]float64{(float64(k%side) + 0.5) / side, (float64(k/side) + 0.5) / side}
		if d := w.direction(p); finite.All(d[:]) {
			lines = append(lines, Line{window.point([2]float64{p[0] - reach*d[0], p[1] - reach*d[1]}), window.point([2]float64{p[0] + reach*d[0], p[1] + reach*d[1]})})
		}
	}
	return lines
}

// direction returns the flow at unit length, which is NaN where there is none.
func (w *placer) direction(p [2]float64) [2]float64 {
	rate := w.rates(w.window.point(p))
	dx, dy := rate[0]/w.window.width(0), rate[1]/w.window.width(1)
	speed := math.Hypot(dx, dy)
	return [2]float64{dx / speed, dy / speed}
}

// follow takes midpoint steps from a seed, with or against the flow. It shortens them at a sharp bend.
func (w *placer) follow(p [2]float64, sense float64) (line Line) {
	const mostSteps, mostTries, straight = 3000, 40, 0.99 // the last is the cosine of the largest turn in half a step
	for step := 1; step < mostSteps; step++ {
		for left, h, tries := stride, stride, 0; left > stride/1000; tries++ {
			d := w.direction(p)
			middle := w.direction([2]float64{p[0] + sense*h/2*d[0], p[1] + sense*h/2*d[1]})
			switch {
			case tries > mostTries:
				return line
			case d[0]*middle[0]+d[1]*middle[1] > straight:
				p, left = [2]float64{p[0] + sense*h*middle[0], p[1] + sense*h*middle[1]}, left-h
				h = min(2*h, left)
			default:
				h /= 2
			}
		}
		s := sample{p, w.count, int(sense) * step}
		if w.crowded(s, clearance) {
			break
		}
		line, *w.bin(p) = append(line, p), append(*w.bin(p), s)
	}
	return line
}

func binOf(v float64) int { return min(max(int(v*bins), 0), bins-1) }

func (w *placer) bin(p [2]float64) *[]sample { return &w.taken[binOf(p[1])*bins+binOf(p[0])] }

// crowded reports whether a point is outside the window, or near another line or another turn of its own.
func (w *placer) crowded(s sample, room float64) bool {
	const turn = 14 // steps
	if !(min(s.at[0], s.at[1]) >= 0 && max(s.at[0], s.at[1]) <= 1) {
		return true
	}
	for i := binOf(s.at[1] - room); i <= binOf(s.at[1]+room); i++ {
		for j := binOf(s.at[0] - room); j <= binOf(s.at[0]+room); j++ {
			for _, other := range w.taken[i*bins+j] {
				dx, dy := other.at[0]-s.at[0], other.at[1]-s.at[1]
				if dx*dx+dy*dy < room*room && (other.line != s.line || max(other.step-s.step, s.step-other.step) > turn) {
					return true
				}
			}
		}
	}
	return false
}
