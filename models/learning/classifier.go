package learning

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
)

// A Classifier reads a class from a row of targets or outputs.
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

// Name returns the name of the class of each row of outputs.
func (c *Classifier) Name(outputs *mat.Dense) []string {
	names := make([]string, outputs.RawMatrix().Rows)
	for i := range names {
		names[i] = c.Names[c.OfOutput(outputs.RawRowView(i))]
	}
	return names
}

// loss returns that of a supervised network.
func (n *Network) loss() Loss {
	if f, ok := n.system.Family.(RBF); ok {
		return cmp.Or(f.Loss, Squared)
	}
	return cmp.Or(n.system.Family.(Feedforward).Loss, Squared)
}

// OfTarget returns the position among the labels of a row of targets.
func (c *Classifier) OfTarget(row []float64) int { return class(row, c.targetThreshold) }

// OfOutput returns the position among the labels of a row of outputs.
func (c *Classifier) OfOutput(row []float64) int { return class(row, c.outputThreshold) }

func class(row []float64, threshold float64) int {
	switch {
	case len(row) > 1:
		return floats.MaxIdx(row)
	case row[0] > threshold:
		return 1
	}
	return 0
}

// Classify returns the label of each row of outputs.
func (c *Classifier) Classify(outputs *mat.Dense) []float64 {
	labels := make([]float64, outputs.RawMatrix().Rows)
	for i := range labels {
		labels[i] = c.Labels[c.OfOutput(outputs.RawRowView(i))]
	}
	return labels
}

// Accuracy returns the share of the rows whose outputs give the class of their targets.
func (c *Classifier) Accuracy(outputs, targets *mat.Dense) float64 {
	rows, _ := targets.Dims()
	right := 0
	for i := range rows {
		if c.OfOutput(outputs.RawRowView(i)) == c.OfTarget(targets.RawRowView(i)) {
			right++
		}
	}
	return float64(right) / float64(rows)
}
