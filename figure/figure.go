// Package figure draws results as pictures in one house style.
//
// A function such as [TimeSeries] or [HeatMap] turns plain data into a [Panel].
// A [Figure] lays panels out on a page and writes it as PNG, SVG or PDF. Any
// numbers may be drawn: values that are not finite leave gaps, and names are
// always plain text.
package figure

import (
	"fmt"
	"image/color"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/dynsim/dynsim/internal/files/atomicfile"
)

// Formats lists what [Figure.Write] can write, as file extensions without the dot.
var Formats = []string{"png", "svg", "pdf"}

// largestPage is the longest side that PDF allows.
const largestPage = 200 * vg.Inch

// A Figure is a page of panels, filled row by row. It serves one goroutine at a time.
type Figure struct {
	Title   string
	Panels  []*Panel // a nil panel leaves its cell empty
	Columns int      // 0 means 1
	// Footnotes are short texts, such as the values of parameters, that are listed under the panels.
	Footnotes []string

	// Width and Height are the size of the page. Zero fits a slide.
	Width, Height vg.Length

	missing []rune // the letters that the last Write could not show
}

// New returns a figure with the panels stacked from top to bottom. Of
// neighbours with the same label on their x axes, only the lowest keeps it.
func New(title string, panels ...*Panel) *Figure {
	for i := 1; i < len(panels); i++ {
		if above, below := panels[i-1], panels[i]; above != nil && below != nil && above.X.Label == below.X.Label {
			above.X.Label = ""
		}
	}
	return &Figure{Title: title, Panels: panels}
}

// Relabel replaces the labels of the axes, and the names in the panels' titles, legends and colour bars,
// by what a function such as [model.System.Caption] makes of them. A key such as "v = 2" has its name replaced.
func (f *Figure) Relabel(caption func(name string) string) {
	for _, p := range f.Panels {
		if p == nil {
			continue
		}
		texts := []*string{&p.Title, &p.X.Label, &p.Y.Label}
		for i := range p.keys {
			texts = append(texts, &p.keys[i].label)
		}
		if p.bar != nil {
			texts = append(texts, &p.bar.label)
		}
		for _, text := range texts {
			if name, value, ok := strings.Cut(*text, " = "); ok && caption(*text) == *text {
				*text = caption(name) + " = " + value
			} else if *text != "" {
				*text = caption(*text)
			}
		}
	}
}

// Save writes the figure to a file whose extension is one of the [Formats]. The file appears
// whole or not at all, and never replaces one of the inputs.
func (f *Figure) Save(path string, inputs ...string) error {
	return atomicfile.Write(path, inputs, func(w io.Writer) error {
		return f.Write(w, strings.TrimPrefix(filepath.Ext(path), "."))
	})
}

// Write draws the figure in one of the [Formats]. Figures that share no panel
// may be written at the same time.
func (f *Figure) Write(w io.Writer, format string) error {
	width, height := f.size()
	if !(width <= largestPage && height <= largestPage) {
		return fmt.Errorf("a figure's Width and Height can be up to %g inches, not %.4g by %.4g", largestPage/vg.Inch, width/vg.Inch, height/vg.Inch)
	}
	page, ok := newPage(strings.ToLower(format), width, height)
	if !ok {
		return fmt.Errorf("unknown picture format %q; use one of %s", format, strings.Join(Formats, ", "))
	}
	f.Draw(draw.NewCanvas(page, width, height))
	f.missing = page.missingLetters()
	return page.encode(w)
}

// Warning returns what a user should know of the picture that was written last, or "".
func (f *Figure) Warning() string {
	if f.missing == nil {
		return ""
	}
	return fmt.Sprintf("the font has no letters for %.20q, so they are drawn as boxes; the format svg keeps them", string(f.missing))
}

func (f *Figure) grid() (rows, columns int) {
	columns = max(f.Columns, 1)
	return max((len(f.Panels)+columns-1)/columns, 1), columns
}

func (f *Figure) size() (width, height vg.Length) {
	rows, _ := f.grid()
	width, height = f.Width, f.Height
	if width <= 0 {
		width = slideWidth
	}
	if height <= 0 {
		height = max(slideHeight, vg.Length(rows)*rowHeight)
	}
	return width, height
}

// Draw draws the figure on any gonum canvas, or on a part of one, which it fills whatever Width and Height say.
func (f *Figure) Draw(c draw.Canvas) {
	c = draw.Crop(adapted(c), margin, -margin, margin, -margin)
	c = drawFootnotes(drawHeading(c, f.Title, titleSize), f.Footnotes)
	rows, columns := f.grid()
	tiles := draw.Tiles{Rows: rows, Cols: columns, PadX: margin, PadY: gap}
	for column := range columns {
		var panels []*Panel
		var cells []draw.Canvas
		for i := column; i < len(f.Panels); i += columns {
			if f.Panels[i] != nil {
				panels = append(panels, f.Panels[i])
				cells = append(cells, tiles.At(c, column, i/columns))
			}
		}
		drawAligned(panels, cells)
	}
}

// drawAligned draws a column of panels so that their data areas share their left and right edges.
func drawAligned(panels []*Panel, cells []draw.Canvas) {
	var left, right, legend vg.Length
	for i, p := range panels {
		legend = max(legend, p.legendWidth(cells[i]))
	}
	frames := make([]frame, len(panels))
	for i, p := range panels {
		frames[i] = p.frame(cells[i], legend)
		left, right = max(left, frames[i].left), max(right, frames[i].right)
	}
	for i, p := range panels {
		p.draw(cells[i], frames[i], left, right)
	}
}

// Tall returns a figure of one panel on a page that suits a square picture with its legend.
func Tall(title string, panel *Panel) *Figure {
	return &Figure{Title: title, Panels: []*Panel{panel}, Height: 6 * vg.Inch}
}

func newPage(format string, width, height vg.Length) (page, bool) {
	switch format {
	case "png":
		return newPNGPage(width, height), true
	case "svg":
		c := vgsvg.New(width, height)
		c.SetColor(white)
		c.Fill(vg.Rectangle{Max: vg.Point{X: width, Y: height}}.Path())
		return svgPage{c}, true
	case "pdf":
		return &pdfPage{Canvas: vgpdf.New(width, height)}, true
	}
	return nil, false
}

// drawFootnotes lists short texts at the bottom of c, in as many lines as they need, and returns the space above them.
func drawFootnotes(c draw.Canvas, notes []string) draw.Canvas {
	const separator = ";  "
	style, width := textStyle(tickSize), c.Size().X
	var lines []string
	for _, note := range notes {
		if last := len(lines) - 1; last >= 0 && style.Width(lines[last]+separator+note) <= width {
			lines[last] += separator + note
		} else {
			lines = append(lines, note)
		}
	}
	for _, line := range slices.Backward(lines) {
		c.FillText(style, vg.Point{X: c.Min.X, Y: c.Min.Y}, fit(line, style, width))
		c.Min.Y += tickSize + gap
	}
	return c
}

// ShadeAfter shades each panel whose x axis is time, from t on, as not reliable. Give it
// the ReliableUntil of a run that was not right to its end.
func (f *Figure) ShadeAfter(t float64) {
	shade := color.NRGBA{R: grey.R, G: grey.G, B: grey.B, A: 0x60}
	var label string // an axis without one shares that of the panel below
	var top *Panel
	for _, p := range slices.Backward(f.Panels) {
		if p != nil && (p.X.Label != "" || f.Columns > 1) {
			label = p.X.Label
		}
		if p == nil || label != "t" {
			continue
		}
		top = p
		p.Add(layerFunc(func(c draw.Canvas, place placer) {
			at, _ := place(t, 0)
			c.Min.X = min(max(at.X, c.Min.X), c.Max.X)
			c.SetColor(shade)
			c.Fill(c.Path())
		}))
	}
	if top != nil {
		top.swatch("not reliable", shade)
	}
}
