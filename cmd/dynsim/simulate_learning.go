package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/internal/atomicfile"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/learning"
	"github.com/dynsim/dynsim/ode"
)

func init() { extendSimulate(reportLearning) }

const weightsFolder = "weights"

// reportLearning saves the weights that a network has learned, and says and draws how well it did.
func reportLearning(s *simulation) error {
	untrained := learning.At(s.system, s.system.Start, s.system.Initial())
	if untrained == nil {
		return nil
	}
	for name := range untrained.Weights() { // a refusal must not come after the training
		file, err := atomicfile.Create(s.output(filepath.Join(weightsFolder, name+".npy")), s.inputs...)
		if err != nil {
			return err
		}
		file.Discard()
	}
	s.onStop = append(s.onStop, func(r *ode.Result) error {
		if !s.interrupted {
			return nil
		}
		return s.saveWeights(weightsFolder+".partial", learning.At(s.system, r.T, r.Final))
	})
	draw := func(*learning.Network) error { return nil }
	if !s.flags.noPlots {
		s.drawLosses()
		if draw = s.drawFit; untrained.Kind == learning.Quantiser {
			draw = s.followUnits()
		}
	}
	s.onEnd = append(s.onEnd, func(r *ode.Result) error {
		network := learning.At(s.system, r.T, r.Final)
		save := func(n *learning.Network) error { return s.saveWeights(weightsFolder, n) }
		return all([]func(*learning.Network) error{save, s.tellScores, draw})(network)
	})
	return nil
}

func (s *simulation) saveWeights(folder string, network *learning.Network) error {
	weights := network.Weights()
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		path := s.output(filepath.Join(folder, name+".npy"))
		if err := data.Save(path, weights[name], s.inputs...); err != nil {
			return err
		}
		s.wrote(path)
	}
	return nil
}

func (s *simulation) tellScores(network *learning.Network) error {
	classes := network.Classifier()
	for _, set := range []struct {
		name, prefix string
		learning.Examples
	}{{"Training", "", network.Training}, {"Validation", "validation_", network.Validation}} {
		if set.Inputs == nil {
			continue
		}
		loss := network.Matrix(set.prefix+"loss").At(0, 0)
		s.results.set(set.prefix+"loss", loss)
		line := fmt.Sprintf("%s: loss %.6g on %s", set.name, loss, count(set.Inputs.RawMatrix().Rows, "row"))
		if classes != nil {
			outputs, err := network.Predict(set.Inputs)
			if err != nil {
				return err
			}
			accuracy := classes.Accuracy(outputs, set.Targets)
			s.results.set(set.prefix+"accuracy", accuracy)
			line += fmt.Sprintf(", %.6g%% in the right class", 100*accuracy)
		}
		s.say("%s", line)
	}
	return nil
}

func (s *simulation) drawLosses() {
	losses := []model.Quantity{{Name: "training", Node: s.system.Lookup("loss")}}
	if node := s.system.Lookup("validation_loss"); node != nil {
		losses = append(losses, model.Quantity{Name: "validation", Node: node})
	}
	traces, computed := make([]figure.Trace, len(losses)), s.compute(losses...)
	s.onRow = append(s.onRow, func(row *ode.Row) error {
		for i, loss := range computed(row) {
			traces[i].Add(row.T, loss)
		}
		return nil
	})
	s.onStop = append(s.onStop, func(*ode.Result) error {
		var series []figure.Series
		for i := range traces {
			series = append(series, traces[i].Series(losses[i].Name))
		}
		s.draw("loss", func() *figure.Figure { return figure.Losses(s.title(), series...) })
		return nil
	})
}

func (s *simulation) drawFit(network *learning.Network) error {
	fit, err := figure.Fit(s.title(), network)
	if err == nil {
		s.draw("fit", func() *figure.Figure { return fit })
	}
	return err
}

// followUnits keeps the units at a few times, and returns what draws them and the last.
func (s *simulation) followUnits() func(*learning.Network) error {
	shares, w := []float64{0, 0.1, 0.5}, s.system.Lookup("w")
	computed, now := s.compute(model.Quantity{Name: "w", Node: w}), 0.0
	var stages []figure.Image
	keep := func(row *ode.Row) error {
		if now = row.T; len(stages) < len(shares) && now >= s.system.Start+shares[len(stages)]*(s.system.End-s.system.Start) {
			stages = append(stages, figure.Image{Title: fmt.Sprintf("t = %.4g", now), Values: mat.NewDense(w.Shape[0], w.Shape[1], slices.Clone(computed(row)))})
		}
		return nil
	}
	s.onRow = append(s.onRow, keep)
	return func(network *learning.Network) error {
		units, err := figure.Unfolding(s.title(), network, append(stages, figure.Image{Title: fmt.Sprintf("t = %.4g", now), Values: network.Matrix("w")})...)
		if err == nil {
			s.draw("units", func() *figure.Figure { return units })
		}
		return err
	}
}
