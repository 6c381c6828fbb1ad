package figure

import (
	"cmp"
	"fmt"
	"image/color"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/sweep"
)

// tongues draws a map of locking ratios, with a colour for each of the commonest.
func tongues(across, up sweep.Scale, q sweep.Quantity) *Panel {
	area := map[float64]int{}
	for _, c := range q.Cells {
		if c.Count > 0 && c.Min == c.Max {
			area[c.Min]++
		}
	}
	ratios := slices.SortedFunc(maps.Keys(area), func(a, b float64) int { return cmp.Or(area[b]-area[a], cmp.Compare(a, b)) })
	ratios = ratios[:min(len(ratios), len(palette))]
	slices.Sort(ratios)

	p, box := mapPanel(across, up, q)
	other := blend(grey, white, 0.4)
	p.cells(box, len(up.Centres), len(across.Centres), func(row, column int) color.RGBA {
		c := q.Cells[row*len(across.Centres)+column]
		switch i := slices.Index(ratios, c.Min); {
		case c.Count == 0:
			return white
		case i >= 0 && c.Min == c.Max:
			return Colour(i)
		}
		return other
	})
	for i, ratio := range ratios {
		p.swatch(ratioName(ratio), Colour(i))
	}
	p.swatch("other ratios", other)
	p.NoGrid = true
	return p
}

// ratioName words a fraction as firings to periods of the drive, as in "3:2".
func ratioName(ratio float64) string {
	const mostPeriods, rounding = 1000, 1e-9
	for periods := 1.0; periods <= mostPeriods; periods++ {
		if firings := math.Round(ratio * periods); math.Abs(ratio*periods-firings) < rounding {
			return fmt.Sprintf("%g:%g", firings, periods)
		}
	}
	return fmt.Sprintf("%.4g", ratio)
}

func mapPanel(across, up sweep.Scale, q sweep.Quantity) (p *Panel, box rectangle) {
	p = &Panel{Title: q.Name}
	p.X, box.Left, box.Right = mapAxis(across)
	p.Y, box.Bottom, box.Top = mapAxis(up)
	return p, box
}

// mapAxis returns the axis of a scale, and the outer edges of its first and last cells.
func mapAxis(s sweep.Scale) (axis Axis, from, to float64) {
	axis, last := Axis{Label: s.Name, Log: s.Log}, len(s.Centres)-1
	switch {
	case s.Listed: // they may be unevenly spaced
		for _, value := range s.Centres {
			axis.Names = append(axis.Names, strconv.FormatFloat(value, 'g', 6, 64))
		}
		return axis, -0.5, float64(last) + 0.5
	case s.Log:
		half := math.Sqrt(s.Centres[1] / s.Centres[0])
		return axis, s.Centres[0] / half, s.Centres[last] * half
	}
	half := (s.Centres[1] - s.Centres[0]) / 2
	return axis, s.Centres[0] - half, s.Centres[last] + half
}

func sweepMap(across, up sweep.Scale, q sweep.Quantity) *Panel {
	p, box := mapPanel(across, up, q)
	means := make([]float64, len(q.Cells))
	for i, c := range q.Cells {
		means[i] = c.Mean()
	}
	label := ""
	if pooled(q) {
		label = "mean"
	}
	if slices.ContainsFunc(means, math.IsNaN) {
		label = strings.TrimSpace(label + " (grey: no value)")
	}
	p.heat(label, mat.NewDense(len(up.Centres), len(across.Centres), means), box)
	return p
}

func pooled(q sweep.Quantity) bool {
	return slices.ContainsFunc(q.Cells, func(c sweep.Cell) bool { return c.Min != c.Max })
}
