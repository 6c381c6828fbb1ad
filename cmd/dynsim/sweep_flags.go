package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/spf13/pflag"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/sweep"
)

// studyFlags are the flags that say which runs a sweep makes.
type studyFlags struct {
	study          sweep.Study
	vary, measures []string
	starts         string
	latin          natural
}

func (f *studyFlags) declare(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.vary, "vary", nil, "vary a parameter, an initial value or the seed, as `NAME=FROM:TO:COUNT`, with :log for equal ratios, or as NAME=1,2,5; repeat it for a grid")
	flags.StringVar(&f.starts, "starts", "", "a `FILE` with an initial state in each row")
	flags.Var((*natural)(&f.study.Samples), "samples", "draw so many random points from the ranges that have no COUNT")
	flags.Var(&f.latin, "latin", "like --samples, but as a Latin hypercube")
	flags.Var((*natural)(&f.study.Repeats), "repeats", "make each run so many times, with other noise each time")
	flags.BoolVar(&f.study.Redraw, "redraw", false, "draw random weights and other uses of uniform and normal anew for each repeat")
	flags.StringArrayVar(&f.measures, "measure", nil, "record a `MEASURE` of each run: "+sweep.MeasureForms+"; may be repeated")
	flags.Float64Var(&f.study.Transient, "transient", 0, "the `TIME` at the start that measures leave out")
	flags.BoolVar(&f.study.NoStates, "no-states", false, "leave the final state out of the table")
}

func (f *studyFlags) plan(j *job, statesOnly bool) (plan *sweep.Plan, err error) {
	if err := j.requireTime(); err != nil {
		return nil, err
	}
	f.study.StatesOnly = statesOnly
	if f.latin > 0 {
		f.study.Samples, f.study.Latin = int(f.latin), true
	}
	for _, text := range f.measures {
		kind, of, _ := strings.Cut(text, ":")
		f.study.Measures = append(f.study.Measures, sweep.Measure{Kind: sweep.Kind(strings.ToLower(strings.TrimSpace(kind))), Of: strings.TrimSpace(of)})
	}
	for _, text := range f.vary {
		axis, err := parseAxis(text)
		if err != nil {
			return nil, fmt.Errorf("--vary %.60q: %w", text, err)
		}
		if axis.Count == 0 && axis.Values == nil && f.study.Samples == 0 {
			return nil, badInput("--vary %.60q: add the number of values, as in %s=%g:%g:50, or draw them with --samples 1000", text, axis.Name, axis.From, axis.To)
		}
		f.study.Vary = append(f.study.Vary, axis)
	}
	if f.starts != "" {
		j.loads(f.starts)
		if f.study.Starts, err = sweep.LoadStarts(f.starts, j.system); err != nil {
			return nil, err
		}
	}
	return sweep.NewPlan(j.system, &f.study)
}

// parseAxis reads NAME=FROM:TO[:COUNT][:log], or NAME=A,B,C.
func parseAxis(text string) (axis sweep.Axis, err error) {
	name, values, _ := strings.Cut(text, "=")
	axis.Name = strings.TrimSpace(name)
	parts := strings.Split(values, ":")
	axis.Log = strings.EqualFold(strings.TrimSpace(parts[len(parts)-1]), "log")
	if axis.Log {
		parts = parts[:len(parts)-1]
	}
	if axis.Name == "" || values == "" || len(parts) > 3 || axis.Log && len(parts) < 2 {
		return axis, badInput("write NAME=FROM:TO:COUNT, as in tau=1:5:20, or a list, as in tau=1,2,5")
	}
	numbers, err := constants(strings.Join(parts, ","))
	switch {
	case err != nil:
		return axis, err
	case len(parts) == 1:
		axis.Values = numbers
		return axis, nil
	case len(numbers) != len(parts):
		return axis, badInput("each part of a range must be one number, with a point for its decimals")
	case len(parts) == 3:
		if n := numbers[2]; !(n >= 1 && n <= sweep.MaxRuns) || n != math.Trunc(n) {
			return axis, badInput("the third part is how many values there are, not their step, so it must be a whole number from 1 to 1e12")
		}
		axis.Count = int(numbers[2])
	}
	axis.From, axis.To = numbers[0], numbers[1]
	return axis, nil
}

// constants evaluates a list of expressions without names, such as "0, pi/2".
func constants(list string) ([]float64, error) {
	node, err := (&model.System{Time: expr.Var("t", nil), Run: expr.Var("run", nil)}).Expression("[" + list + "]")
	if err != nil {
		return nil, err
	}
	value, constant := node.Value()
	if !constant {
		return nil, badInput("the values must be plain numbers")
	}
	return value.Data, nil
}
