package figure

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/gonum/spatial/r2"
)

// A pen is the style of a line, with its lengths in pixels.
type pen struct {
	ink    color.RGBA
	width  float64
	dashes []float64 // of an even number, drawn and left out in turn
	period float64   // their sum
	offset float64   // into the dashes
}

// A stroker draws polylines with round joins and flat ends. It shades a pixel by its distance from the line (Gupta and
// Sproull, 1981), in a time that is proportional to the ink. gg's time grows with the square of a line's width on the page.
type stroker struct {
	pen
	pixels  *image.RGBA
	covered []uint8 // how much of each pixel the line covers, out of 255
	touched []int32 // the pixels for which that is not 0
}

func (s *stroker) stroke(line []r2.Vec) {
	if s.covered == nil {
		s.covered = make([]uint8, len(s.pixels.Pix)/4)
	}
	along := make([]float64, len(line))
	for i := 1; i < len(line); i++ {
		step := r2.Sub(line[i], line[i-1])
		along[i] = along[i-1] + math.Sqrt(r2.Norm2(step))
	}
	painted := 0.0
	for i := 1; i < len(line); i++ {
		s.cover(line[i-1], line[i], along[i-1], along[i], along[len(along)-1])
		if along[i]-painted > float64(s.pixels.Rect.Dx()) { // so that a long line is darker where it passes again
			s.paint()
			painted = along[i]
		}
	}
	s.paint()
}

// cover notes the pixels under the segment from a to b, which lie at the distances from and to along a line of a total length.
func (s *stroker) cover(a, b r2.Vec, from, to, total float64) {
	length := to - from
	if !(length > 0) || math.IsInf(length, 1) {
		return
	}
	size, reach := s.pixels.Rect.Size(), s.width/2+0.5
	ahead := r2.Scale(1/length, r2.Sub(b, a))
	left, right := pixelsBetween(min(a.X, b.X)-reach, max(a.X, b.X)+reach, size.X)
	top, bottom := pixelsBetween(min(a.Y, b.Y)-reach, max(a.Y, b.Y)+reach, size.Y)
	slope, halfRun := 0.0, length+reach // of the stretch of each row that is within reach
	if math.Abs(b.Y-a.Y) > 1 {
		slope, halfRun = ahead.X/ahead.Y, reach/math.Abs(ahead.Y)
	}
	ink, full := [4]uint8{s.ink.R, s.ink.G, s.ink.B, s.ink.A}, int(255*min(s.width, 1))
	broken := s.period > 0 || from < reach || to > total-reach
	for y := top; y < bottom; y++ {
		row, dy := y*size.X, float64(y)+0.5-a.Y
		middle := a.X + slope*dy
		end := min(int(middle+halfRun+0.5), right)
		for x := max(int(middle-halfRun+0.5), left); x < end; x++ {
			before := int(s.covered[row+x])
			if before == full || [4]uint8(s.pixels.Pix[4*(row+x):]) == ink {
				continue
			}
			dx := float64(x) + 0.5 - a.X
			forward, distance := dx*ahead.X+dy*ahead.Y, math.Abs(dx*ahead.Y-dy*ahead.X)
			if beyond := math.Abs(forward-length/2) - length/2; beyond > 0 {
				distance = math.Sqrt(distance*distance + beyond*beyond)
			}
			level := min(int(255*(reach-distance)), full)
			if broken && level > before {
				level = level * s.inked(from+forward, total) / 255
			}
			if level > before {
				s.covered[row+x] = uint8(level)
				if before == 0 {
					s.touched = append(s.touched, int32(row+x))
				}
			}
		}
	}
}

// pixelsBetween returns the first of count pixels whose centre lies above low, and the first above high.
func pixelsBetween(low, high float64, count int) (first, end int) {
	return int(min(max(low+0.5, 0), float64(count))), int(min(max(high+0.5, 0), float64(count)))
}

// inked returns how much of a pixel at a distance along a line lies between its ends and within a dash, out of 255.
func (p *pen) inked(along, total float64) int {
	share := func(from, to float64) int {
		return max(min(int(255*(along-from+0.5)), int(255*(to-along+0.5)), 255), 0)
	}
	within := share(0, total)
	if !(p.period > 0) {
		return within
	}
	dashed, from := 0, p.period*math.Floor((along+p.offset+0.5)/p.period)-p.offset
	for i := 0; i < len(p.dashes) && from < along+0.5; i += 2 {
		dashed += share(from, from+p.dashes[i])
		from += p.dashes[i] + p.dashes[i+1]
	}
	return min(within, dashed)
}

// paint puts the ink over the pixels that are covered, which are opaque.
func (s *stroker) paint() {
	for _, i := range s.touched {
		level, rgb := uint32(s.covered[i]), s.pixels.Pix[4*i:][:3]
		kept := 255 - level*uint32(s.ink.A)/255
		mix := func(under, ink uint8) uint8 { return uint8(min((uint32(under)*kept+uint32(ink)*level+127)/255, 255)) }
		rgb[0], rgb[1], rgb[2] = mix(rgb[0], s.ink.R), mix(rgb[1], s.ink.G), mix(rgb[2], s.ink.B)
		s.covered[i] = 0
	}
	s.touched = s.touched[:0]
}
