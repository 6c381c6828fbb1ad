package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/spectrum"
)

// drawPlots draws the pictures that the model file lists under plots.
func drawPlots(s *simulation) error {
	for _, plot := range s.system.Plots {
		if plot.Spectra != nil || plot.Autocorrelations != nil {
			s.onEnd = append(s.onEnd, func(r *ode.Result) error { return s.analyseSignals(plot, r) })
		} else if !s.flags.noPlots {
			s.sketch(plot)
		}
	}
	return nil
}

func (s *simulation) sketch(plot model.Plot) {
	sketch, computed := figure.NewSketch(s.system, plot), s.track(plot.Paths...)
	add := func(row *ode.Row) error {
		sketch.Add(computed(row))
		return nil
	}
	s.onStep, s.onRow = append(s.onStep, add), append(s.onRow, add)
	s.onEnd = append(s.onEnd, func(r *ode.Result) error {
		s.draw("plot-"+plot.Name, func() *figure.Figure { return sketch.Figure(s.title(), r.T, r.Final) })
		return nil
	})
}

// analyseSignals makes the run again, since only now is it known how finely to sample it.
func (s *simulation) analyseSignals(plot model.Plot, run *ode.Result) error {
	nodes := nodesOf(slices.Concat(plot.Spectra, plot.Autocorrelations))
	signals, err := spectrum.Record(s.ctx, s.system, plot.Transient, spectrum.IntervalFor(s.system, run), nodes...)
	if err != nil {
		return fmt.Errorf("the plot %s: %w", plot.Name, err)
	}
	var panels []*figure.Panel
	for _, kind := range []struct {
		name, over string
		of         []model.Quantity
		estimate   func(spectrum.Signal) spectrum.Curve
		draw       func([]string, []spectrum.Curve) *figure.Panel
	}{
		{"spectrum", "frequency", plot.Spectra, spectrum.Signal.Power, figure.Spectra},
		{"autocorrelation", "lag", plot.Autocorrelations, spectrum.Signal.Autocorrelation, figure.Autocorrelations},
	} {
		if kind.of == nil {
			continue
		}
		var names []string
		var curves []spectrum.Curve
		var columns [][]float64
		for _, q := range kind.of {
			curve := kind.estimate(signals[0])
			names, curves, columns = append(names, q.Name), append(curves, curve), append(columns, curve.Values)
			signals = signals[1:]
		}
		columns = slices.Insert(columns, 0, curves[0].Positions())
		if err := s.columnTable("plot-"+plot.Name+"-"+kind.name+".csv", append([]string{kind.over}, names...), columns...); err != nil {
			return err
		}
		panels = append(panels, kind.draw(names, curves))
	}
	first := panels[0]
	first.X.Label, first.Y.Label = cmp.Or(plot.Axes[0], first.X.Label), cmp.Or(plot.Axes[1], first.Y.Label)
	s.draw("plot-"+plot.Name, func() *figure.Figure { return figure.New(s.title(), panels...) })
	return nil
}
