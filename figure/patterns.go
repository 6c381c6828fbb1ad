package figure

import (
	"fmt"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
)

// Patterned is a network that holds patterns, such as memories or templates.
type Patterned interface {
	// Pictures returns each pattern as a matrix, with its title. A pattern that is no picture has one row.
	Pictures() (titles []string, pictures []*mat.Dense)
}

// Memory is an associative memory that can be drawn.
type Memory interface {
	Patterned
	// Picture lays out a value from -1 to 1 for each neuron.
	Picture(values []float64) *mat.Dense
	// Recalled returns the outputs of the neurons at a flat state, the nearest pattern, and whether that holds at all.
	Recalled(state []float64) (activity []float64, nearest int, holds bool)
}

// Recall draws a memory's cue and its outputs at the last state, beside the stored pattern that is nearest to those.
func Recall(title string, memory Memory, cue, final []float64) *Figure {
	activity, nearest, holds := memory.Recalled(final)
	outcome := "recalled"
	if !holds {
		outcome = "nothing recalled"
	}
	_, stored := memory.Pictures()
	return imageGrid(title, 3,
		Image{"cue", memory.Picture(cue)},
		Image{outcome, memory.Picture(activity)},
		Image{fmt.Sprintf("stored pattern %d", nearest), stored[nearest]})
}

// Patterns draws the first few dozen patterns of a network.
func Patterns(title string, network Patterned) *Figure {
	titles, pictures := network.Pictures()
	return firstPatterns(title, titles, pictures)
}

func firstPatterns(title string, titles []string, pictures []*mat.Dense) *Figure {
	const most, mostInOneRow = 32, 6
	images := make([]Image, min(len(pictures), most))
	for i := range images {
		images[i] = Image{titles[i], pictures[i]}
	}
	if len(pictures) > most {
		title = fmt.Sprintf("%s (the first %d of %d)", title, most, len(pictures))
	}
	if len(images) <= mostInOneRow {
		return imageGrid(title, len(images), images...)
	}
	return imageGrid(title, 0, images...)
}

// Templates is [Patterns] for the weights of categories. If they are no pictures, it draws all as the rows of a heat map.
func Templates(title string, network Patterned) *Figure {
	title += ": templates"
	titles, pictures := network.Pictures()
	if len(pictures) == 0 || pictures[0].RawMatrix().Rows > 1 {
		return firstPatterns(title, titles, pictures)
	}
	_, inputs := pictures[0].Dims()
	weights := mat.NewDense(len(pictures), inputs, nil)
	for j, picture := range pictures {
		weights.SetRow(j, picture.RawRowView(0))
	}
	p := HeatMap("weight", weights, -0.5, float64(inputs)-0.5)
	p.X.Label, p.X.Whole, p.Y.Label = "input", true, "category"
	return New(title, p)
}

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
