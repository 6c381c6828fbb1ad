package figure

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// drawCells draws the part of a grid that lies within c. It makes the image at
// the page's resolution, since viewers would blur a smaller one.
func drawCells(c draw.Canvas, grid vg.Rectangle, rows, columns int, colour func(row, column int) color.RGBA) {
	left, right, columnAt := cellsUnder(c.Min.X, c.Max.X, grid.Min.X, grid.Max.X, columns)
	bottom, top, rowAt := cellsUnder(c.Min.Y, c.Max.Y, grid.Min.Y, grid.Max.Y, rows)
	if len(columnAt) == 0 || len(rowAt) == 0 {
		return
	}
	picture := image.NewRGBA(image.Rect(0, 0, len(columnAt), len(rowAt)))
	for i, row := range rowAt {
		y := len(rowAt) - 1 - i
		if i > 0 && row == rowAt[i-1] {
			copy(picture.Pix[y*picture.Stride:][:picture.Stride], picture.Pix[(y+1)*picture.Stride:])
			continue
		}
		for x, column := range columnAt {
			picture.SetRGBA(x, y, colour(row, column))
		}
	}
	c.DrawImage(vg.Rectangle{Min: vg.Point{X: left, Y: bottom}, Max: vg.Point{X: right, Y: top}}, picture)
}

// cellsUnder lays count cells from first to last, and returns the part of
// [low, high] that they cover, with the cell under each of its pixels.
func cellsUnder(low, high, first, last vg.Length, count int) (from, to vg.Length, cells []int) {
	from, to = max(low, min(first, last)), min(high, max(first, last))
	if count <= 0 || !(from < to) {
		return from, to, nil
	}
	cells = make([]int, int(math.Round(float64((to-from)/pixel))))
	for i := range cells {
		at := from + (vg.Length(i)+0.5)*pixel
		cells[i] = min(max(int(float64((at-first)/(last-first))*float64(count)), 0), count-1)
	}
	return from, to, cells
}
