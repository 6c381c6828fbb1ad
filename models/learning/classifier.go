package learning

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
)

// A Classifier reads a class from a row of outputs. Goroutines may share one.
type Classifier struct {
	// Labels holds what stands for each class: the two values of a lone target, or the numbers of the columns.
	Labels []float64
	// Names holds the name of each class in the table of examples, or else the digits of its label.
	Names []string
	// A lone target or output is of the second class above its threshold.
	targetThreshold, outputThreshold float64
}

// Classifier returns nil unless the targets are classes: one column
// of two values, or several with one high value in each row.
func (n *Network) Classifier() *Classifier {
	if n.Training.Targets == nil {
		return nil
	}
	targets := n.Training.Targets.RawMatrix()
	low, high, two := twoValues(targets.Data)
	if !two {
		return nil
	}
	c := &Classifier{Labels: []float64{low, high}, targetThreshold: (low + high) / 2, outputThreshold: (low + high) / 2}
	if n.loss() != Squared {
		c.outputThreshold = 0
	}
	if targets.Cols > 1 {
		c.Labels = floats.Span(make([]float64, targets.Cols), 0, float64(targets.Cols-1))
		for row := range slices.Chunk(targets.Data, targets.Cols) {
			if floats.Count(func(x float64) bool { return x == high }, row) != 1 {
				return nil
			}
		}
	}
	for _, label := range c.Labels {
		c.Names = append(c.Names, n.system.Spec.Table.ClassName(label))
	}
	return c
}

// PredictClasses returns the name of the class that the network gives each row.
func (n *Network) PredictClasses(rows *mat.Dense) ([]string, error) {
	classifier := n.Classifier()
	if classifier == nil {
		return nil, expr.Errorf(expr.Pos{}, "the network's targets are no classes; call Predict for its outputs")
	}
	outputs, err := n.Predict(rows)
	if err != nil {
		return nil, err
	}
	return classifier.Name(outputs), nil
}

// Name returns the name of the class of each row of the network's outputs.
func (c *Classifier) Name(outputs *mat.Dense) (names []string) {
	for _, k := range positions(outputs, c.outputThreshold) {
		names = append(names, c.Names[k])
	}
	return names
}

// Classify returns the label of each row of the network's outputs.
func (c *Classifier) Classify(outputs *mat.Dense) (labels []float64) {
	for _, k := range positions(outputs, c.outputThreshold) {
		labels = append(labels, c.Labels[k])
	}
	return labels
}

// loss returns that of a supervised network.
func (n *Network) loss() Loss {
	if f, ok := n.system.Family.(RBF); ok {
		return cmp.Or(f.Loss, Squared)
	}
	return cmp.Or(n.system.Family.(Feedforward).Loss, Squared)
}

// positions returns the position among the labels of each row of targets or outputs.
func positions(rows *mat.Dense, threshold float64) []int {
	all := make([]int, rows.RawMatrix().Rows)
	for i := range all {
		if row := rows.RawRowView(i); len(row) > 1 {
			all[i] = floats.MaxIdx(row)
		} else if row[0] > threshold {
			all[i] = 1
		}
	}
	return all
}

// A Score says how well a network does on a set of examples.
type Score struct {
	Rows int
	Loss float64
	// Accuracy is the share of the rows in the right class, or NaN if the targets are no classes.
	Accuracy float64
}

// Scores returns the scores of the two sets. Without rows to validate on, that score has 0 Rows.
func (n *Network) Scores() (training, validation Score, err error) {
	fits := n.sets()
	if n.Classifier() != nil { // only the accuracy needs the outputs
		fits, err = n.Fits()
	}
	var scores [2]Score
	for i, loss := range []string{"loss", "validation_loss"}[:len(fits)] {
		scores[i] = Score{Rows: fits[i].Inputs.RawMatrix().Rows, Loss: n.Matrix(loss).At(0, 0), Accuracy: fits[i].Accuracy()}
	}
	return scores[0], scores[1], err
}

// sets returns the fits without their outputs.
func (n *Network) sets() []data.Fit {
	fits := []data.Fit{{Name: "training", Inputs: n.Training.Inputs, Targets: n.Training.Targets}}
	if n.Validation.Inputs != nil {
		fits = append(fits, data.Fit{Name: "validation", Inputs: n.Validation.Inputs, Targets: n.Validation.Targets})
	}
	return fits
}

// Fits returns what the network makes of the rows of its training, and then of any that were held back.
func (n *Network) Fits() (fits []data.Fit, err error) {
	fits, c := n.sets(), n.Classifier()
	for i := range fits {
		f := &fits[i]
		f.Series = n.Window > 0
		if f.Outputs, err = n.Predict(f.Inputs); err != nil {
			return nil, err
		}
		if c != nil {
			f.Classes, f.True, f.Predicted = c.Names, positions(f.Targets, c.targetThreshold), positions(f.Outputs, c.outputThreshold)
		}
	}
	return fits, nil
}
