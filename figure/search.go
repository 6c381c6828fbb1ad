package figure

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"

	"github.com/dynsim/dynsim/models/art"
)

// Search draws one presentation of an ART network: F1, F2, the mismatch, the resets and the resonance.
func Search(title string, s *art.Search) *Figure {
	const settled, latched = 0.995, 0.5 // the resonance after which nothing more is to be seen; a flip-flop that is set
	rows := len(s.T)
	for rows > 2 && s.Resonance[rows-2] > settled {
		rows--
	}
	end := s.T[rows-1]
	signal := func(name string, values []float64) Series { return Series{name, s.T[:rows], values[:rows]} }
	layer := func(activity [][]float64) mat.Matrix {
		return mat.NewDense(rows, len(activity[0]), slices.Concat(activity[:rows]...)).T()
	}
	f1 := HeatMap("x", layer(s.F1), 0, end)
	f1.Y.Label = "F1 unit"
	f2 := HeatMap("y", layer(s.F2), 0, end)
	f2.Y.Label = "F2 node"
	var when, which []float64
	for node := range s.Latched[0] {
		if i := slices.IndexFunc(s.Latched, func(z []float64) bool { return z[node] > latched }); i >= 0 {
			when, which = append(when, s.T[i]), append(which, float64(node))
		}
	}
	if len(when) > 0 {
		f2.Points("reset", when, which, Ring(Colour(1)))
	}
	match := TimeSeries("match", signal("|x| / |I|", s.Match), signal("vigilance", s.Vigilance))
	signals := TimeSeries("activity", signal("mismatch M", s.Mismatch), signal("reset r", s.Reset), signal("resonance q", s.Resonance))
	f1.X.Label, f2.X.Label, match.X.Label, signals.X.Label = "", "", "", "t since the pattern came on"
	f := New(fmt.Sprintf("%s: the search for %s (resets: %d, category: %d)", title, s.Name, s.Resets, s.Category), f1, f2, match, signals)
	f.Height = 7.5 * vg.Inch
	return f
}
