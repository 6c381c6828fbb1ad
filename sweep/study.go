// Package sweep makes many runs of a model, and a table with a row for each.
//
// A [Study] says what differs between the runs and what to measure. [Run] returns the
// table in memory. For a study too large or too long for that, a [Plan] gives the
// same rows in chunks, which it streams or keeps on disk, and a [Writer] makes a file of them.
package sweep

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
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

func invalid(format string, args ...any) error { return expr.Errorf(expr.Pos{}, format, args...) }
