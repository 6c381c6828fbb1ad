package main

import (
	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// follow hands some quantities, or with none the states, to a new recording.
// It gets every step, which misses no spike, and every row, which keeps curves smooth between long steps.
func (s *simulation) follow(quantities ...model.Quantity) *figure.Recording {
	recording, computed := figure.NewRecording(s.system, quantities...), s.track(quantities...)
	add := func(row *ode.Row) error {
		if len(quantities) == 0 {
			recording.Add(row.T, row.State)
		} else {
			recording.Add(row.T, computed(row))
		}
		return nil
	}
	s.onStep, s.onRow = append(s.onStep, add), append(s.onRow, add)
	return recording
}

func (s *simulation) drawRun(quantities []model.Quantity) {
	if s.flags.noPlots || s.ownAccount {
		return
	}
	recording := s.follow(quantities...)
	s.onStop = append(s.onStop, func(*ode.Result) error {
		if !recording.Empty() {
			s.draw("timeseries", func() *figure.Figure { return recording.TimeSeries(s.title()) })
			s.draw("phase", func() *figure.Figure { return recording.Phase(s.title()) })
		}
		return nil
	})
}
