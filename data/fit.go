package data

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// A Fit is what a trained model makes of a set of examples, with one in each row. Goroutines may read one at once.
type Fit struct {
	Name string // such as "training"
	// Targets is nil for a model that learns without them.
	Inputs, Targets, Outputs *mat.Dense
	// Series says that the rows are the consecutive windows of one series.
	Series bool
	// Classes is nil unless the targets are classes. True and Predicted then hold each row's position among them.
	Classes         []string
	True, Predicted []int
}

// Confusion counts the rows by their true class, in its rows, and their predicted one. It is nil without classes.
func (f Fit) Confusion() *mat.Dense {
	if f.Classes == nil {
		return nil
	}
	counts := mat.NewDense(len(f.Classes), len(f.Classes), nil)
	for i, class := range f.True {
		counts.RawRowView(class)[f.Predicted[i]]++
	}
	return counts
}

// Accuracy returns the share of the rows in the right class, or NaN without classes.
func (f Fit) Accuracy() float64 {
	if f.Classes == nil {
		return math.NaN()
	}
	return mat.Trace(f.Confusion()) / float64(len(f.True))
}

// A Cluster is some points, and the box from Low to High that stands for them. Goroutines may read one at once.
type Cluster struct {
	Points    [][]float64
	Low, High []float64 // nil for the points that belong to no cluster
	Class     string    // empty without labels
}
