package main

import (
	"cmp"
	"slices"

	"github.com/spf13/pflag"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/internal/memory"
	"github.com/dynsim/dynsim/internal/numeric/round"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// What trajectory.csv holds unless the flags say otherwise.
const (
	widestArray  = 10_000    // a spreadsheet has 16,384 columns
	mostCells    = 1_000_000 // about 20 MB
	rowsAdaptive = 2_000
	rowsFixed    = 10_000
)

// maxCells limits what the flags may ask for, at about 20 GB.
const maxCells = 1e9

// rowFlags choose the rows and columns of trajectory.csv.
type rowFlags struct {
	given   *pflag.FlagSet
	every   float64
	columns []string
}

func (f *rowFlags) declare(flags *pflag.FlagSet) {
	f.given = flags
	flags.Float64Var(&f.every, "every", 0, "the time `DT` between rows, or 0 for every step (default: up to a few thousand rows)")
	flags.StringArrayVar(&f.columns, "columns", nil, "the `NAMES` or expressions to write and draw, with commas between (default: states, outputs and energy)")
}

// record streams the rows to trajectory.csv, and keeps enough of the steps to draw them.
func (f *rowFlags) record(s *simulation) error {
	chosen, err := f.chosen(s.system)
	if err != nil {
		return err
	}
	states, extra := defaultColumns(s.system)
	if chosen != nil {
		states, extra = nil, chosen
	}
	const perColumn = 100 // numbers' worth of memory, for its name and its text in the rows that are being written
	columns := expr.Size(nodesOf(slices.Concat(states, extra))...)
	if err := memory.Check(perColumn * columns); err != nil {
		return badInput("%v, or fewer --columns", err)
	}
	header := []string{"t"}
	for _, q := range slices.Concat(states, extra) {
		for i := range q.Node.Shape.Size() {
			header = append(header, model.Label(q.Name, q.Node.Shape, i))
		}
	}
	s.options.Every = f.every
	if !f.given.Changed("every") {
		s.options.Every = s.defaultEvery(len(header))
	}
	if every := cmp.Or(s.options.Every, s.solver.Dt); s.options.Every > 0 || s.solver.Rtol == 0 {
		if cells := (s.system.End - s.system.Start) / every * float64(len(header)); cells > maxCells {
			return badInput("--every: the table would hold %.3g numbers, past the limit of %g; ask for fewer rows, or choose --columns", cells, maxCells)
		}
	}
	table, err := s.stream("trajectory", header)
	if err != nil {
		return err
	}
	gather := s.gatherer(states, extra)
	rows := 0
	s.onRow = append(s.onRow, func(row *ode.Row) error {
		rows++
		return table.WriteRow(gather(row))
	})
	s.onStop = append(s.onStop, func(r *ode.Result) error {
		if s.options.Every > 0 && r.Steps > 10*rows && !s.ownAccount {
			s.say("Rows: %d, one every %.6g, far fewer than the steps; --every gives more", rows, s.options.Every)
		}
		return nil
	})
	if chosen == nil {
		s.onEnd = append(s.onEnd, func(r *ode.Result) error { return s.saveWideStates(states, r.Final) })
	}
	s.drawRun(chosen)
	return nil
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

// chosen returns the quantities that --columns names.
func (f *rowFlags) chosen(system *model.System) (quantities []model.Quantity, err error) {
	for _, list := range f.columns {
		for _, text := range splitAtCommas(list) {
			if text == "t" || text == "" {
				continue
			}
			node, err := system.Expression(text)
			if err != nil {
				return nil, badInput("--columns: %v", err)
			}
			quantities = append(quantities, model.Quantity{Name: text, Node: node})
		}
	}
	return quantities, nil
}

// defaultColumns returns the states, then the outputs and the energy. It
// leaves out wide arrays, but never the smallest state.
func defaultColumns(system *model.System) (states, extra []model.Quantity) {
	size := func(q model.Quantity) int { return q.Node.Shape.Size() }
	states = system.StateQuantities()
	smallest := slices.MinFunc(states, func(a, b model.Quantity) int { return cmp.Compare(size(a), size(b)) })
	extra = slices.Clone(system.Outputs)
	if system.Energy != nil && system.Lookup("energy") == nil {
		extra = append(extra, model.Quantity{Name: "energy", Node: system.Energy})
	}
	wide := func(q model.Quantity) bool { return size(q) > widestArray && q != smallest }
	return slices.DeleteFunc(states, wide), slices.DeleteFunc(extra, wide)
}

// defaultEvery returns a round time between rows, or 0 if every fixed step can have one.
func (s *simulation) defaultEvery(columns int) float64 {
	span, affordable := s.system.End-s.system.Start, float64(max(mostCells/columns, 10))
	dt := s.solver.Dt
	if s.solver.Rtol > 0 {
		return round.Up(span / min(rowsAdaptive, affordable))
	}
	if steps := span / dt / min(rowsFixed, affordable); steps > 1+1e-9 {
		return dt * round.Up(steps)
	}
	return 0
}

// gatherer returns what makes a row of the table: the time, some states, and other quantities.
func (s *simulation) gatherer(states, extra []model.Quantity) reader {
	compute := s.compute
	if s.options.Every <= s.solver.Dt { // every step has a row
		compute = s.track
	}
	computed := compute(extra...)
	type span struct{ from, to int }
	var spans []span
	offset := 0
	for _, q := range s.system.StateQuantities() {
		size := q.Node.Shape.Size()
		if len(spans) < len(states) && states[len(spans)] == q { // both are in the same order
			spans = append(spans, span{offset, offset + size})
		}
		offset += size
	}
	var values []float64
	return func(row *ode.Row) []float64 {
		values = append(values[:0], row.T)
		for _, r := range spans {
			values = append(values, row.State[r.from:r.to]...)
		}
		values = append(values, computed(row)...)
		return values
	}
}

// saveWideStates writes the final value of each state that trajectory.csv leaves out.
func (s *simulation) saveWideStates(written []model.Quantity, final []float64) error {
	for i, q := range s.system.StateQuantities() {
		if len(written) > 0 && written[0] == q { // both are in the same order
			written = written[1:]
			continue
		}
		s.say("%s is too wide for trajectory.csv; --columns %[1]s writes it anyway", q.Name)
		path := s.output("final-" + q.Name + ".npy")
		if err := data.Save(path, s.system.Split(final)[i], s.inputs...); err != nil {
			return err
		}
		s.wrote(path)
	}
	return nil
}
