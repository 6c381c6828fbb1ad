package figure

import (
	"fmt"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
)

// A Presentation is the search of a resonant network for the category of one pattern. Its String says which, and how that ended.
type Presentation interface {
	fmt.Stringer
	// Layers returns the activities of the features and of the categories, with a column for each of the times until the search is over.
	Layers() (times []float64, features, categories mat.Matrix)
	// Signals returns what steers the search, at those times and perhaps beyond.
	Signals() (match, vigilance, mismatch, reset, resonance []float64)
	// Rejected returns the categories that were reset, and when.
	Rejected() (times, categories []float64)
}

// Search draws one presentation: F1, F2, the mismatch, the resets and the resonance.
func Search(title string, s Presentation) *Figure {
	times, features, categories := s.Layers()
	end := times[len(times)-1]
	f1, f2 := HeatMap("x", features, 0, end), HeatMap("y", categories, 0, end)
	f1.Y.Label, f2.Y.Label = "F1 unit", "F2 node"
	if when, which := s.Rejected(); len(when) > 0 {
		f2.Points("reset", when, which, Ring(Colour(1)))
	}
	signal := func(name string, values []float64) Series { return Series{name, times, values[:len(times)]} }
	match, vigilance, mismatch, reset, resonance := s.Signals()
	test := TimeSeries("match", signal("|x| / |I|", match), signal("vigilance", vigilance))
	nodes := TimeSeries("activity", signal("mismatch M", mismatch), signal("reset r", reset), signal("resonance q", resonance))
	f := New(fmt.Sprintf("%s: %v", title, s), f1, f2, test, nodes)
	nodes.X.Label, f.Height = "t since the pattern came on", 7.5*vg.Inch
	return f
}
