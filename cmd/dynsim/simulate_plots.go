package main

import (
	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/ode"
)

func init() { extendSimulate(drawPlots) }

// drawPlots draws the pictures that the model file lists under plots.
func drawPlots(s *simulation) error {
	if s.flags.noPlots {
		return nil
	}
	for _, plot := range s.system.Plots {
		sketch, computed := figure.NewSketch(s.system, plot), s.compute(plot.Paths...)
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
	return nil
}
