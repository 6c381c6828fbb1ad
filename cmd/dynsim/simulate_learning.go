package main

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/learning"
	"github.com/dynsim/dynsim/ode"
)

const weightsFolder = "weights"

// reportLearning saves the weights that a network has learned, and says and draws how well it did.
func reportLearning(s *simulation) error {
	untrained := learning.At(s.system, s.system.Start, s.system.Initial())
	if untrained == nil {
		return nil
	}
	if err := s.canWrite(untrained.Files(s.output(weightsFolder))...); err != nil {
		return err
	}
	s.onStop = append(s.onStop, func(r *ode.Result) error {
		if !s.interrupted {
			return nil
		}
		return s.saveWeights(weightsFolder+".partial", learning.At(s.system, r.T, r.Final))
	})
	s.onEnd = append(s.onEnd, func(r *ode.Result) error {
		network := learning.At(s.system, r.T, r.Final)
		if err := s.saveWeights(weightsFolder, network); err != nil {
			return err
		}
		return s.tellScores(network)
	})
	if s.flags.noPlots {
		return nil
	}
	s.drawLosses()
	if untrained.Kind == learning.Quantiser {
		s.drawUnits()
	} else {
		s.onEnd = append(s.onEnd, s.drawFit)
	}
	return nil
}

func (s *simulation) saveWeights(name string, network *learning.Network) error {
	folder := s.output(name)
	if err := network.Save(folder, s.inputs...); err != nil {
		return err
	}
	s.wrote(network.Files(folder)...)
	return nil
}

func (s *simulation) tellScores(network *learning.Network) error {
	training, validation, err := network.Scores()
	if err != nil {
		return err
	}
	if network.Standardised {
		s.say("Scaling: it learned as on standardised data; the weights and the loss are in the data's units")
	}
	s.tellScore("Training", "", training)
	if validation.Rows > 0 {
		s.tellScore("Validation", "validation_", validation)
	}
	return nil
}

func (s *simulation) tellScore(title, keyPrefix string, score learning.Score) {
	s.results.set(keyPrefix+"loss", score.Loss)
	line := fmt.Sprintf("%s: loss %.6g on %s", title, score.Loss, count(score.Rows, "row"))
	if !math.IsNaN(score.Accuracy) {
		s.results.set(keyPrefix+"accuracy", score.Accuracy)
		line += fmt.Sprintf(", %.6g%% in the right class", 100*score.Accuracy)
	}
	s.say("%s", line)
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

func (s *simulation) drawFit(r *ode.Result) error {
	fit, err := figure.Fit(s.title(), learning.At(s.system, r.T, r.Final))
	if err == nil {
		s.draw("fit", func() *figure.Figure { return fit })
	}
	return err
}

// drawUnits draws competing units at a few shares of the run, and at its end.
func (s *simulation) drawUnits() {
	shares, w := []float64{0, 0.1, 0.5}, s.system.Lookup("w")
	var stages []figure.Image
	keep := func(t float64, units []float64) {
		stages = append(stages, figure.Image{Title: fmt.Sprintf("t = %.4g", t), Values: mat.NewDense(w.Shape[0], w.Shape[1], slices.Clone(units))})
	}
	computed := s.compute(model.Quantity{Name: "w", Node: w})
	s.onRow = append(s.onRow, func(row *ode.Row) error {
		share := (row.T - s.system.Start) / (s.system.End - s.system.Start)
		if len(stages) < len(shares) && share >= shares[len(stages)] {
			keep(row.T, computed(row))
		}
		return nil
	})
	s.onEnd = append(s.onEnd, func(r *ode.Result) error {
		network := learning.At(s.system, r.T, r.Final)
		keep(r.T, network.Weights()["w"].Data)
		units, err := figure.Unfolding(s.title(), network.Training.Inputs, network.Grid, stages...)
		if err == nil {
			s.draw("units", func() *figure.Figure { return units })
		}
		return err
	})
}
