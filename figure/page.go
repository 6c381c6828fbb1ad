package figure

import (
	"image"
	"io"
	"math"
	"slices"
	"strings"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

const quarterTurn = math.Pi / 2

// A page is a white canvas that can be written in one format.
type page interface {
	vg.Canvas
	encode(w io.Writer) error
	missingLetters() []rune
}

// adapted steers a user's canvas around the same faults as a page.
func adapted(c draw.Canvas) draw.Canvas {
	if pdf, ok := c.Canvas.(*vgpdf.Canvas); ok {
		c.Canvas = &pdfPage{Canvas: pdf}
	}
	return c
}

// lettering notes the letters that a page was given and its font lacks.
type lettering struct{ missing []rune }

func (l *lettering) missingLetters() []rune { return l.missing }

func (l *lettering) covers(face font.Face, s string) bool {
	covered := true
	for _, r := range s {
		if glyph, _ := face.Face.GlyphIndex(nil, r); glyph == 0 {
			covered = false
			if !slices.Contains(l.missing, r) {
				l.missing = append(l.missing, r)
			}
		}
	}
	return covered
}

type svgPage struct{ *vgsvg.Canvas }

// The viewer of an SVG file finds a font for any letter.
func (svgPage) missingLetters() []rune { return nil }

// encode names fonts with the same widths as the one that the layout measured, for viewers that lack it.
func (p svgPage) encode(w io.Writer) error {
	const font = `style="font-family:Liberation Sans`
	var svg strings.Builder
	if _, err := p.WriteTo(&svg); err != nil {
		return err
	}
	_, err := io.WriteString(w, strings.ReplaceAll(svg.String(), font, font+",Arial,Helvetica,sans-serif"))
	return err
}

type pdfPage struct {
	*vgpdf.Canvas
	lettering
}

func (p *pdfPage) encode(w io.Writer) error {
	_, err := p.WriteTo(w)
	return err
}

// FillString draws outlines, because vgpdf's fonts cover Western European letters only and names may be Greek.
func (p *pdfPage) FillString(face font.Face, at vg.Point, s string) {
	p.covers(face, s)
	p.Fill(outline(face, at, s))
}

// DrawImage mirrors the page for the image, which vgpdf would draw upside down.
func (p *pdfPage) DrawImage(box vg.Rectangle, picture image.Image) {
	p.Push()
	defer p.Pop()
	p.Translate(vg.Point{Y: box.Min.Y + box.Max.Y})
	p.Scale(1, -1)
	p.Canvas.DrawImage(box, picture)
}

// outline returns the shapes of a line of text whose baseline starts at the given point.
func outline(face font.Face, at vg.Point, s string) vg.Path {
	var path vg.Path
	var buffer sfnt.Buffer
	em := fixed.Int26_6(face.Face.UnitsPerEm())
	scale := face.Font.Size / vg.Length(em)
	point := func(p fixed.Point26_6) vg.Point {
		return vg.Point{X: at.X + vg.Length(p.X)*scale, Y: at.Y - vg.Length(p.Y)*scale}
	}
	for _, r := range s {
		// A letter that the font lacks has index 0, the empty box.
		glyph, _ := face.Face.GlyphIndex(&buffer, r)
		segments, _ := face.Face.LoadGlyph(&buffer, glyph, em, nil)
		var pen vg.Point
		for _, segment := range segments {
			to := point(segment.Args[0])
			switch segment.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(to)
			case sfnt.SegmentOpQuadTo: // as a cubic, which PDF has
				control := to
				to = point(segment.Args[1])
				path.CubeTo(pen.Add(control.Scale(2)).Scale(1.0/3), to.Add(control.Scale(2)).Scale(1.0/3), to)
			default:
				path.Line(to)
			}
			pen = to
		}
		at.X += face.Width(string(r))
	}
	return path
}
