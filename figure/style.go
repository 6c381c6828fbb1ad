package figure

import (
	"image/color"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	slideWidth  = 8 * vg.Inch
	slideHeight = 4.5 * vg.Inch
	rowHeight   = 1.5 * vg.Inch // the least that a stacked panel gets
	dpi         = 160           // a slide is 1280 x 720 pixels
	pixel       = vg.Inch / dpi

	margin vg.Length = 10
	gap    vg.Length = 5

	titleSize vg.Length = 14
	labelSize vg.Length = 12
	tickSize  vg.Length = 10.5
	lineWidth vg.Length = 1.5
)

// The neutral colours of the house style.
var (
	black     = rgb(0x222222)
	grey      = rgb(0x8c8c8c)
	lightGrey = rgb(0xe6e6e6)
	white     = rgb(0xffffff)
)

// palette is Okabe and Ito's, which stays distinct under colour blindness, less its yellow, which is lost on white.
var palette = []color.RGBA{
	rgb(0x0072b2), rgb(0xd55e00), rgb(0x009e73), rgb(0xcc79a7), rgb(0xe69f00), rgb(0x56b4e9), black,
}

// Dashed is the dash pattern of the house style.
var Dashed = []vg.Length{5, 3}

func rgb(hex uint32) color.RGBA {
	return color.RGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 0xff}
}

// Colour returns the i-th colour of the palette, which repeats after seven.
func Colour(i int) color.RGBA { return palette[i%len(palette)] }

// Stroke returns the style of the i-th line. Once the colours repeat, dashes tell lines apart.
func Stroke(i int) draw.LineStyle {
	dashes := [][]vg.Length{nil, Dashed, {1.5, 2}}
	return draw.LineStyle{Color: Colour(i), Width: lineWidth, Dashes: dashes[i/len(palette)%len(dashes)]}
}

// Dot returns a filled round marker.
func Dot(c color.Color) draw.GlyphStyle { return disc(c, 4) }

func disc(c color.Color, radius vg.Length) draw.GlyphStyle {
	return draw.GlyphStyle{Color: c, Radius: radius, Shape: draw.CircleGlyph{}}
}

// Ring returns a hollow round marker that hides what lies under it.
func Ring(c color.Color) draw.GlyphStyle {
	return draw.GlyphStyle{Color: c, Radius: 4.5, Shape: ringGlyph{}}
}

type ringGlyph struct{}

func (ringGlyph) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	draw.CircleGlyph{}.DrawGlyph(c, style, at)
	c.SetColor(white)
	style.Radius *= 0.68
	draw.CircleGlyph{}.DrawGlyph(c, style, at)
}

// A ramp is a scale of colours, given by evenly spaced stops.
type ramp []color.RGBA

// The ramps of the house style. All can be read under colour blindness.
var (
	viridis   = ramp{rgb(0x440154), rgb(0x3b528b), rgb(0x21918c), rgb(0x5ec962), rgb(0xfde725)}
	diverging = ramp{rgb(0x08407a), rgb(0x4f9bcb), rgb(0xf7f7f7), rgb(0xe58a4e), rgb(0x8f2d04)}
	greys     = ramp{rgb(0xf4f4f4), black}
)

// At returns the colour at a fraction of the way along the ramp. NaN is grey.
func (r ramp) At(fraction float64) color.RGBA {
	if math.IsNaN(fraction) {
		return grey
	}
	position := min(max(fraction, 0), 1) * float64(len(r)-1)
	i := int(position)
	return blend(r[i], r[min(i+1, len(r)-1)], position-float64(i))
}

// blend returns the colour that lies a fraction of the way from a to b.
func blend(a, b color.RGBA, fraction float64) color.RGBA {
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + fraction*(float64(b)-float64(a)) + 0.5) }
	return color.RGBA{R: mix(a.R, b.R), G: mix(a.G, b.G), B: mix(a.B, b.B), A: mix(a.A, b.A)}
}

func textStyle(size vg.Length) text.Style {
	return text.Style{
		Color:   black,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		Handler: plot.DefaultTextHandler,
	}
}

// fit makes a user's text one printable line, shortened in the middle to the given width.
// The end is kept because it often holds the index that tells two names apart.
func fit(s string, style text.Style, width vg.Length) string {
	const longest = 200 // letters, which bounds the work
	letters := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, s))
	s = string(letters)
	for keep := min(len(letters)-1, longest); keep > 1 && (len(s) > utf8.UTFMax*longest || style.Width(s) > width); keep-- {
		s = string(letters[:keep-keep/3]) + "…" + string(letters[len(letters)-keep/3:])
	}
	return s
}

// dotFor returns a marker that is the smaller the more points there are.
func dotFor(points int, c color.Color) draw.GlyphStyle {
	dot := Dot(c)
	for more := 40; more < points && dot.Radius > 1.5; more *= 5 {
		dot.Radius *= 0.7
	}
	return dot
}

func pale(c color.RGBA) color.RGBA { return blend(white, c, 0.22) }

var boundaryStyle = draw.LineStyle{Color: black, Width: 1}

// drawHeading centres a line of text at the top of c and returns the space below it.
func drawHeading(c draw.Canvas, heading string, size vg.Length) draw.Canvas {
	if heading == "" {
		return c
	}
	style := textStyle(size)
	style.XAlign, style.YAlign = draw.XCenter, draw.YTop
	c.FillText(style, vg.Point{X: c.Center().X, Y: c.Max.Y + size/5}, fit(heading, style, c.Size().X))
	c.Max.Y -= size * 1.5
	return c
}
