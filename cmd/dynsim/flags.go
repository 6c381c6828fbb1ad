package main

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/modelfile"
	"github.com/dynsim/dynsim/ode"
)

// sharedFlags are the flags of every command that takes a model.
type sharedFlags struct {
	given         *pflag.FlagSet
	set, labels   []string
	time          string
	solver        model.Solver
	seed          uint64
	out, format   string
	noPlots, json bool
}

func (f *sharedFlags) declare(flags *pflag.FlagSet) {
	f.given = flags
	flags.SortFlags = false
	flags.StringArrayVar(&f.set, "set", nil, "change a parameter or an initial value, as `NAME=VALUE`; may be repeated")
	flags.StringVar(&f.time, "time", "", "the `END` of a run, or START:END")
	flags.StringVar(&f.solver.Method, "method", "", "the solver's `METHOD`: "+strings.Join(ode.Methods(), ", "))
	flags.Var((*positive)(&f.solver.Dt), "dt", "a fixed time step; alone, it means RK4")
	flags.Var((*positive)(&f.solver.Rtol), "rtol", "the relative tolerance of an adaptive method")
	flags.Var((*positive)(&f.solver.Atol), "atol", "the absolute tolerance of an adaptive method")
	flags.Uint64Var(&f.seed, "seed", 0, "the `NUMBER` that fixes every random number")
	flags.StringVarP(&f.out, "out", "o", "", "the folder `DIR` for tables and pictures (default: out/ and the model file's name)")
	flags.StringVar(&f.format, "format", "png", "the `KIND` of pictures: "+strings.Join(figure.Formats, ", "))
	flags.StringArrayVar(&f.labels, "label", nil, "head a column or an axis with your own words, as `NAME=TEXT`; may be repeated")
	flags.BoolVar(&f.noPlots, "no-plots", false, "draw no pictures")
	flags.BoolVar(&f.json, "json", false, "print one JSON object in place of the summary")
}

// positive is a flag that takes a finite number above 0, and is 0 when left out.
type positive float64

func (p *positive) Type() string   { return "NUMBER" }
func (p *positive) String() string { return strconv.FormatFloat(float64(*p), 'g', -1, 64) }

func (p *positive) Set(text string) error {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(value > 0) || math.IsInf(value, 0) {
		return badInput("it must be a positive number, such as 0.01 or 1e-6")
	}
	*p = positive(value)
	return nil
}

// natural is a flag that takes a whole number above 0, and is 0 when left out.
type natural int

func (n *natural) Type() string   { return "COUNT" }
func (n *natural) String() string { return strconv.Itoa(int(*n)) }

func (n *natural) Set(text string) error {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(value >= 1 && value <= 1e12) || value != math.Trunc(value) {
		return badInput("it must be a whole number from 1 to 1e12, such as 5 or 1e6")
	}
	*n = natural(value)
	return nil
}

// load reads a model file, and builds its system with the changes that the flags ask for.
func (f *sharedFlags) load(path string) (*modelfile.File, *model.System, error) {
	file, err := modelfile.Read(path)
	if err != nil {
		return nil, nil, err
	}
	spec := file.Spec
	spec.Solver = ode.Override(spec.Solver, f.solver)
	if f.solver.Method != "" {
		spec.MethodPos = expr.Pos{File: "--method"}
	}
	if f.given.Changed("seed") {
		spec.Seed = f.seed
	}
	if f.given.Changed("time") {
		ends := strings.ReplaceAll(strings.Trim(f.time, "[] "), ":", ",")
		spec.Time = model.Value{Text: "[" + ends + "]", Pos: expr.Pos{File: "--time"}}
	}
	if spec.Labels, err = labelled(spec.Labels, f.labels); err != nil {
		return nil, nil, err
	}
	system, err := spec.Build()
	if err == nil {
		system, err = changed(system, f.set)
	}
	return file, system, err
}

// labelled applies --label. It cuts at the last "=", since a measure's name may hold one.
func labelled(labels map[string]string, assignments []string) (map[string]string, error) {
	all := maps.Collect(maps.All(labels))
	for _, assignment := range assignments {
		at := strings.LastIndex(assignment, "=")
		name, text := strings.TrimSpace(assignment[:max(at, 0)]), strings.TrimSpace(assignment[at+1:])
		if name == "" || text == "" {
			return nil, badInput("--label %.60q: write NAME=TEXT, as in --label 'v=potential (mV)'", assignment)
		}
		all[name] = text
	}
	return all, nil
}

// changed applies --set. Parameters go first, since they may change the shape of a state.
func changed(system *model.System, assignments []string) (*model.System, error) {
	var parameters, states []model.Def
	for _, assignment := range assignments {
		name, text, found := strings.Cut(assignment, "=")
		if name = strings.TrimSpace(name); !found || name == "" {
			return nil, badInput("--set %.60q: write NAME=VALUE, as in --set tau=2", assignment)
		}
		pos := expr.Pos{File: "--set " + name}
		change := model.Def{Name: name, Pos: pos, Value: model.Value{Text: strings.TrimSpace(text), Pos: pos}}
		if slices.ContainsFunc(system.States, func(s model.State) bool { return s.Name == name }) {
			states = append(states, change)
		} else {
			parameters = append(parameters, change)
		}
	}
	for _, changes := range [][]model.Def{parameters, states} {
		if len(changes) == 0 {
			continue
		}
		var err error
		if system, err = system.With(changes...); err != nil {
			return nil, err
		}
	}
	return system, nil
}
