package main

import (
	"context"
	"os"
	"strings"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/lyapunov"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// A simulation is one run of simulate. Its parts, and the families, follow the run through its hooks.
type simulation struct {
	*job
	solver  model.Solver // the settings in force; Rtol is 0 if the step is fixed
	options ode.Options
	// solve is ode.Solve, which a family may wrap. One that has done all the work itself sets it to nil.
	solve func(context.Context, *model.System, *ode.Options) (*ode.Result, error)
	// ownAccount leaves out the time series, the phase plane and the summary's
	// last state, for a family whose own results tell more.
	ownAccount bool

	onStep  []func(*ode.Row) error // the start, every step, and both sides of a reset
	onRow   []func(*ode.Row) error // the rows of trajectory.csv
	onEvent []func(ode.Event) error
	// onStop is called however the run ends, and then onEnd only if it was completed.
	onStop, onEnd []func(*ode.Result) error

	watch       *lyapunov.Watch // of the energy, if there is one
	results     object          // a family's own, under "results" in the JSON
	result      *ode.Result     // once the run has ended
	tooLoose    float64
	interrupted bool
	streams     []*table
}

// all returns a function that calls the hooks in turn, or nil if there are none.
func all[T any](hooks ...func(T) error) func(T) error {
	switch len(hooks) {
	case 0:
		return nil
	case 1:
		return hooks[0]
	}
	return func(value T) error {
		for _, hook := range hooks {
			if err := hook(value); err != nil {
				return err
			}
		}
		return nil
	}
}

// draw is picture, with a shade over what is not reliable. After Ctrl-C, which is to stop at once, it draws nothing.
func (s *simulation) draw(name string, draw func() *figure.Figure) {
	if s.interrupted {
		return
	}
	s.picture(name, func() *figure.Figure {
		f := draw()
		if s.result != nil && s.result.ReliableUntil < s.result.T {
			f.ShadeAfter(s.result.ReliableUntil)
		}
		return f
	})
}

// A reader returns some quantities at a row, flat and in order.
type reader = func(*ode.Row) []float64

// compute has the solver compute quantities where they are read.
func (s *simulation) compute(quantities ...model.Quantity) reader {
	return appendGraphs(&s.options.Extra, (*ode.Row).Extra, quantities)
}

// track is compute for quantities that are read at every step.
func (s *simulation) track(quantities ...model.Quantity) reader {
	return appendGraphs(&s.options.Tracked, (*ode.Row).Tracked, quantities)
}

func appendGraphs(graphs *[]*expr.Node, read reader, quantities []model.Quantity) reader {
	if len(quantities) == 0 {
		return func(*ode.Row) []float64 { return nil }
	}
	from := expr.Size(*graphs...)
	*graphs = append(*graphs, nodesOf(quantities)...)
	to := expr.Size(*graphs...)
	return func(row *ode.Row) []float64 { return read(row)[from:to] }
}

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

const partialCSV = ".partial.csv"

// stream starts a table that grows with the run. It is NAME.csv if the run is
// completed, and otherwise NAME.partial.csv, which leaves an earlier whole table alone.
func (s *simulation) stream(name string, header []string) (*data.Writer, error) {
	if err := s.canWrite(s.output(name + ".csv")); err != nil {
		return nil, err
	}
	t := s.newTable(name+partialCSV, header)
	s.streams = append(s.streams, t)
	return t.writer, t.err
}

func (s *simulation) closeStreams(complete bool) error {
	for _, t := range s.streams {
		path, err := t.path, t.writer.Commit()
		if complete && err == nil {
			path = strings.TrimSuffix(t.path, partialCSV) + ".csv"
			err = os.Rename(t.path, path)
		}
		if err != nil {
			return err
		}
		s.wrote(path)
	}
	return nil
}

func (s *simulation) discardStreams() {
	for _, t := range s.streams {
		t.discard()
	}
}
