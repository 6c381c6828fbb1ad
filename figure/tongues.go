package figure

import (
	"cmp"
	"fmt"
	"image/color"
	"maps"
	"math"
	"slices"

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
	other := Blend(Grey, Paper, 0.4)
	p.Cells(box, len(up.Centres), len(across.Centres), func(row, column int) color.RGBA {
		c := q.Cells[row*len(across.Centres)+column]
		switch i := slices.Index(ratios, c.Min); {
		case c.Count == 0:
			return Paper
		case i >= 0 && c.Min == c.Max:
			return Colour(i)
		}
		return other
	})
	for i, ratio := range ratios {
		p.Swatch(ratioName(ratio), Colour(i))
	}
	p.Swatch("other ratios", other)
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
