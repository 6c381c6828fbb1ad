package figure

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/models/hopfield"
)

// Recall draws the signs of a Hopfield network's first and last states, beside
// the stored pattern that is nearest to the last.
func Recall(title string, memory *hopfield.Memory, cue, final []float64) *Figure {
	picture := func(values []float64) mat.Matrix { return mat.NewDense(memory.Height, memory.Width, values) }
	match := memory.Match(final)
	return Images(title, 3,
		Image{"cue", picture(hopfield.Signs(cue))},
		Image{"recalled", picture(hopfield.Signs(final))},
		Image{fmt.Sprintf("stored pattern %d", match.Nearest), picture(memory.Patterns.RawRowView(match.Nearest))})
}

// Patterns draws the first few dozen patterns that a Hopfield network stores.
func Patterns(title string, memory *hopfield.Memory) *Figure {
	const most = 32
	count, _ := memory.Patterns.Dims()
	images := make([]Image, min(count, most))
	for i := range images {
		images[i] = Image{fmt.Sprint(i), mat.NewDense(memory.Height, memory.Width, memory.Patterns.RawRowView(i))}
	}
	if count > most {
		title = fmt.Sprintf("%s (the first %d of %d)", title, most, count)
	}
	columns := 0
	if count <= 6 {
		columns = count
	}
	return Images(title, columns, images...)
}
