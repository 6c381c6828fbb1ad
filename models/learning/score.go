package learning

import "github.com/dynsim/dynsim/data"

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
