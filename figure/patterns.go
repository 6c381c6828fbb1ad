package figure

import (
	"fmt"

	"gonum.org/v1/gonum/mat"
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
