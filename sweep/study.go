// Package sweep makes many runs of a model, and a table with a row for each.
//
// A [Study] says what differs between the runs and what to measure. [Run] returns the
// table in memory. For a study too large or too long for that, a [Plan] gives the
// same rows in chunks, which it streams or keeps on disk, and a [Writer] makes a file of them.
package sweep

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/memory"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// MaxRuns is the most runs in one study.
const MaxRuns = 1 << 40

// Study describes the runs. They are every combination of a point of the grid, a
// sample, a start and a repeat, in that order: the repeat changes fastest. The zero
// Study is one run.
type Study struct {
	// Vary lists what is varied. Axes with a Count or Values make the grid, in
	// which the last changes fastest. The others are sampled together.
	Vary []Axis `json:"vary,omitempty"`
	// Samples is how many points are drawn, from the system's seed. They are
	// independent, or with Latin a Latin hypercube.
	Samples int  `json:"samples,omitempty"`
	Latin   bool `json:"latin,omitempty"`
	// Starts holds a flat initial state in each row.
	Starts *mat.Dense `json:"-"`
	// Repeats is how often each run is made, with other noise each time. 0 means 1.
	Repeats int `json:"repeats,omitempty"`
	// Redraw builds the model anew for each repeat, with other numbers from uniform and normal.
	// Repeat k has the system's seed plus k million.
	Redraw bool `json:"redraw,omitempty"`

	Measures []Measure `json:"measures,omitempty"`
	// Transient is how long after the start the measures begin.
	Transient float64 `json:"transient,omitempty"`
	// StatesOnly leaves nothing in a row but the final state.
	StatesOnly bool `json:"states_only,omitempty"`
	// NoStates leaves the final state out, for a large network whose measures say enough.
	NoStates bool `json:"no_states,omitempty"`
}

// clone keeps a plan from what its caller does with the study afterwards.
func (s *Study) clone() Study {
	c := *s
	c.Vary, c.Measures = slices.Clone(s.Vary), slices.Clone(s.Measures)
	for i := range c.Vary {
		c.Vary[i].Values = slices.Clone(c.Vary[i].Values)
	}
	if s.Starts != nil && !s.Starts.IsEmpty() {
		c.Starts = mat.DenseCopyOf(s.Starts)
	}
	return c
}

// Axis is one varied value.
type Axis struct {
	// Name is that of a parameter, or of a state for its initial value. It may pick
	// one element, as "W[0,1]" does; otherwise all elements get the value. "seed" is the
	// seed of all random numbers, unless the model has that name.
	Name string `json:"name"`
	// Count values run from From to To, in equal steps or with Log in equal ratios.
	From  float64 `json:"from"`
	To    float64 `json:"to"`
	Count int     `json:"count,omitempty"`
	Log   bool    `json:"log,omitempty"`
	// Values, if given, stand in place of the range.
	Values []float64 `json:"values,omitempty"`
}

// Measure is one number that is recorded of each run.
type Measure struct {
	Kind Kind `json:"kind"`
	// Of is an expression in the model's names, or the name of an event. [Count] and [Time] take an
	// event, or with no name all of them. [Rate], [Period] and [Locking] take either: the cycles of an
	// expression are its rises through its range, and to find that range takes each run twice.
	Of string `json:"of,omitempty"`
}

// Kind is the kind of a [Measure].
type Kind string

// The kinds of [Measure].
const (
	Min      Kind = "min"
	Max      Kind = "max"
	Mean     Kind = "mean"     // over time
	Std      Kind = "std"      // the standard deviation over time
	Final    Kind = "final"    // the value at the end
	Count    Kind = "count"    // the number of firings
	Time     Kind = "time"     // that of the first firing, or NaN
	Rate     Kind = "rate"     // one over the mean interval, or 0 with fewer than two firings
	Period   Kind = "period"   // after which the firings repeat, or else the mean interval; NaN if they cease or die away
	Locking  Kind = "locking"  // p/q if p firings repeat every q periods of the drive, and otherwise NaN
	Exponent Kind = "exponent" // the largest Lyapunov exponent; it takes no expression
)

// String returns the name of the measure's column, as in "max:v".
func (m Measure) String() string {
	if m.Of == "" {
		return string(m.Kind)
	}
	return string(m.Kind) + ":" + m.Of
}

// Status says how a run ended. The numbers are stored in tables, so they never change.
type Status int

// The values of a [Status]. Those from BlowUp on are failures.
const (
	OK Status = iota
	Stopped
	BlowUp
	NotANumber
	VanishingStep
	NoProgress
	PileUp
)

var statusOfCause = map[ode.Cause]Status{
	ode.BlowUp: BlowUp, ode.NotANumber: NotANumber, ode.VanishingStep: VanishingStep, ode.NoProgress: NoProgress, ode.PileUp: PileUp,
}

var statusNames = [...]string{"ok", "stopped", "blow-up", "not-a-number", "vanishing-step", "no-progress", "pile-up"}

func (s Status) String() string {
	if s < 0 || int(s) >= len(statusNames) {
		return "unknown"
	}
	return statusNames[s]
}

// Table is the result of a study, with a row for each run. See [Plan.Columns]. Goroutines may read one at once.
type Table struct {
	Columns []string
	*mat.Dense

	plan *Plan
}

// Column returns the column of a name, or nil.
func (t *Table) Column(name string) []float64 {
	if j := slices.Index(t.Columns, name); j >= 0 {
		return mat.Col(nil, j, t)
	}
	return nil
}

// Run makes all runs of a study, which may be nil. A run that fails is marked in its row, and is no error.
func Run(ctx context.Context, sys *model.System, study *Study) (*Table, error) {
	p, err := NewPlan(sys, study)
	if err != nil {
		return nil, err
	}
	if p.runs > expr.MaxSize/p.width || memory.Check(p.runs*p.width) != nil {
		return nil, invalid("a table of %d runs is too large to keep in memory; stream the Work of a Plan", p.runs)
	}
	rows := make([]float64, p.runs*p.width)
	if err := p.compute(ctx, 0, rows); err != nil {
		return nil, err
	}
	return &Table{p.Columns(), mat.NewDense(p.runs, p.width, rows), p}, nil
}

func invalid(format string, args ...any) error { return expr.Errorf(expr.Pos{}, format, args...) }
