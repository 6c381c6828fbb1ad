package figure

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/color"
	imagedraw "image/draw"
	"io"
	"math"
	"slices"

	"git.sr.ht/~sbinet/gg"
	"github.com/klauspost/compress/zlib"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/r2"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
)

// A pngPage is vgimg's canvas, steered around its slow paths.
type pngPage struct {
	*vgimg.Canvas
	lettering
	stroker
	context *gg.Context
	pushed  []pen
}

// dots rounds a length to pixels.
func dots(l vg.Length) int { return int(math.Round(float64(l / pixel))) }

// newPNGPage makes the context as vgimg would, but without a second copy of the pixels.
func newPNGPage(width, height vg.Length) *pngPage {
	pixels := image.NewRGBA(image.Rect(0, 0, dots(width), dots(height)))
	context := gg.NewContextForRGBA(pixels)
	context.SetLineCapButt()
	context.InvertY()
	canvas := vgimg.NewWith(vgimg.UseImageWithContext(pixels, context), vgimg.UseDPI(dpi))
	p := &pngPage{Canvas: canvas, stroker: stroker{pixels: pixels}, context: context}
	vg.Initialize(p)
	return p
}

// FillString draws a box for a letter that the font lacks, where vgimg would leave no trace of it.
func (p *pngPage) FillString(face font.Face, at vg.Point, s string) {
	if p.covers(face, s) {
		p.Canvas.FillString(face, at, s)
	} else {
		p.Fill(outline(face, at, s))
	}
}

func (p *pngPage) SetColor(c color.Color) {
	p.Canvas.SetColor(c)
	p.ink = color.RGBAModel.Convert(cmp.Or[color.Color](c, color.Black)).(color.RGBA)
}

func (p *pngPage) SetLineWidth(width vg.Length) {
	p.Canvas.SetLineWidth(width)
	p.width = width.Dots(dpi)
}

func (p *pngPage) SetLineDash(pattern []vg.Length, offset vg.Length) {
	p.Canvas.SetLineDash(pattern, offset)
	p.dashes, p.offset = nil, offset.Dots(dpi)
	for _, length := range slices.Concat(pattern, pattern) {
		p.dashes = append(p.dashes, length.Dots(dpi))
	}
	p.period = floats.Sum(p.dashes)
}

func (p *pngPage) Push() {
	p.Canvas.Push()
	p.pushed = append(p.pushed, p.pen)
}

func (p *pngPage) Pop() {
	p.Canvas.Pop()
	last := len(p.pushed) - 1
	p.pen, p.pushed = p.pushed[last], p.pushed[:last]
}

// Stroke leaves to vgimg all but a single polyline.
func (p *pngPage) Stroke(path vg.Path) {
	line := make([]r2.Vec, len(path))
	for i, part := range path {
		if i > 0 && part.Type != vg.LineComp || i == 0 && part.Type != vg.MoveComp {
			p.Canvas.Stroke(path)
			return
		}
		line[i].X, line[i].Y = p.context.TransformPoint(part.Pos.X.Dots(dpi), part.Pos.Y.Dots(dpi))
	}
	p.stroke(line)
}

// DrawImage copies an image that is already at the page's resolution, where vgimg would resample it.
func (p *pngPage) DrawImage(box vg.Rectangle, picture image.Image) {
	size := picture.Bounds().Size()
	if size != image.Pt(dots(box.Size().X), dots(box.Size().Y)) {
		p.Canvas.DrawImage(box, picture)
		return
	}
	corner := image.Pt(dots(box.Min.X), p.pixels.Rect.Dy()-dots(box.Max.Y))
	imagedraw.Draw(p.pixels, image.Rectangle{Min: corner, Max: corner.Add(size)}, picture, picture.Bounds().Min, imagedraw.Over)
}

// encode writes the page as a PNG (ISO/IEC 15948) with unfiltered rows. Package png tries five filters on each
// row, which takes longer than drawing the figure, and gains little on flat colours.
func (p *pngPage) encode(w io.Writer) error {
	const (
		signature       = "\x89PNG\r\n\x1a\n"
		bits, truecolor = 8, 2
	)
	size := p.pixels.Rect.Size()
	if size.X == 0 || size.Y == 0 {
		return errors.New("a figure's Width and Height must be at least a pixel")
	}
	header := binary.BigEndian.AppendUint32(nil, uint32(size.X))
	header = binary.BigEndian.AppendUint32(header, uint32(size.Y))
	header = append(header, bits, truecolor, 0, 0, 0) // deflated, with a filter type for each row, and not interlaced
	_, err := w.Write(slices.Concat([]byte(signature), chunk("IHDR", header), chunk("IDAT", compressRows(p.pixels)), chunk("IEND", nil)))
	return err
}

// compressRows returns the data of a PNG for an opaque picture.
func compressRows(picture *image.RGBA) []byte {
	const level = 4 // the quickest at which files are about as small as with package png
	var compressed bytes.Buffer
	z, _ := zlib.NewWriterLevel(&compressed, level) // the level is valid, and a buffer takes all
	row := make([]byte, 1+3*picture.Rect.Dx())      // its first byte stays 0, for no filter
	for rgba := range slices.Chunk(picture.Pix, picture.Stride) {
		for rgb := row[1:]; len(rgb) >= 3 && len(rgba) >= 4; rgb, rgba = rgb[3:], rgba[4:] {
			rgb[0], rgb[1], rgb[2] = rgba[0], rgba[1], rgba[2]
		}
		_, _ = z.Write(row)
	}
	_ = z.Close()
	return compressed.Bytes()
}

// chunk frames a part of a PNG file with its length, its kind and its checksum.
func chunk(kind string, data []byte) []byte {
	length := binary.BigEndian.AppendUint32(nil, uint32(len(data)))
	framed := slices.Concat(length, []byte(kind), data)
	return binary.BigEndian.AppendUint32(framed, crc32.ChecksumIEEE(framed[len(length):]))
}
