package data

import (
	"bytes"
	"image/png"
	"strings"
	"unicode"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
)

const pngMagic = "\x89PNG\r\n\x1a\n"

// maxPixels limits the size of a picture.
const maxPixels = 1 << 24

func decodePNG(file string, content []byte) expr.Array {
	pos := expr.Pos{File: file}
	size, err := png.DecodeConfig(bytes.NewReader(content))
	if err == nil && int64(size.Width)*int64(size.Height) > maxPixels {
		fail(pos, "the picture has %d x %d pixels, above the limit of %d; scale it down", size.Width, size.Height, maxPixels)
	}
	picture, err := png.Decode(bytes.NewReader(content))
	if err != nil {
		fail(pos, "the picture is damaged (%v); save it again", err)
	}
	values := make([]float64, 0, size.Width*size.Height)
	for y := range size.Height {
		for x := range size.Width {
			// The luma of ITU-R BT.601, with the picture laid on white paper.
			r, g, b, opacity := picture.At(x, y).RGBA()
			light := float64(299*r+587*g+114*b+1000*(0xffff-opacity)) / (1000 * 0xffff)
			values = append(values, 1-2*light)
		}
	}
	return expr.Array{Shape: expr.Shape{size.Height, size.Width}, Data: values}
}

// isGrid tells a grid from a table whose comments include a rule of #: a grid has paper beside its
// ink, or no digits at all.
func isGrid(text string) bool {
	ruled := false
	for _, line := range input.Lines(text) {
		if strings.TrimLeft(line, "#. \t") != "" || strings.TrimSpace(line) == "" {
			continue
		}
		if strings.Contains(line, "#") && strings.Contains(line, ".") && !strings.HasPrefix(line, "# ...") {
			return true
		}
		ruled = true
	}
	return ruled && !strings.ContainsAny(text, digits)
}

// isCaption reports whether a line among grids is words, such as "A" or "# the digit 7", and not a
// row with a slip in it.
func isCaption(line string) bool {
	words := strings.TrimPrefix(strings.TrimSpace(line), "# ")
	return !strings.Contains(words, "#") && !strings.Contains(words, "..") &&
		strings.ContainsFunc(words, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

func decodeGrid(file, text string) expr.Array {
	var values []float64
	var width, height, rows, grids int
	for number, line := range input.Lines(text + "\n") {
		pos := expr.Pos{File: file, Line: number, Column: 1}
		if strings.TrimSpace(line) == "" || isCaption(line) {
			if rows > 0 && grids > 0 && rows != height {
				pos.Line -= rows
				fail(pos, "this grid has %d rows, but the first has %d", rows, height)
			}
			if rows > 0 {
				height, rows, grids = rows, 0, grids+1
			}
			continue
		}
		if len(values)+len(line) > expr.MaxSize {
			fail(pos, "the grids are larger than the limit of %d elements", expr.MaxSize)
		}
		start := len(values)
		for i, r := range []rune(line) {
			switch {
			case r == '#':
				values = append(values, 1)
			case r == '.':
				values = append(values, -1)
			case !unicode.IsSpace(r):
				pos.Column = i + 1
				fail(pos, "%q in a grid; write # for ink and . for paper", r)
			}
		}
		if start == 0 {
			width = len(values)
		}
		if n := len(values) - start; n != width {
			fail(pos, "this row of the grid has %d cells, but the first has %d; write . for paper", n, width)
		}
		rows++
	}
	if grids == 1 {
		return expr.Array{Shape: expr.Shape{height, width}, Data: values}
	}
	return expr.Array{Shape: expr.Shape{grids, height, width}, Data: values}
}
