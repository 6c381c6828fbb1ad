package main

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

func init() { register(showCommand) }

func showCommand() *cobra.Command {
	return modelCommand(&cobra.Command{
		Use:     "show MODEL",
		Short:   "Print a model as understood: its equations, shapes and values",
		Example: "  dynsim show hopfield.yaml --set gain=8",
	}, show)
}

func show(j *job) error {
	s, spec := j.system, j.system.Spec
	j.say("%s: %s in %s", j.title(), count(s.Size(), "value"), count(len(s.States), "state"))
	j.report("name", j.title())
	j.report("size", s.Size())
	showFormulas(j, "equations", spec.Equations)
	showValues(j, "parameters", s.Parameters)
	var states []model.Quantity
	for _, state := range s.States {
		states = append(states, model.Quantity{Name: state.Name, Node: state.Var})
	}
	showValues(j, "initial", states)
	showValues(j, "outputs", s.Outputs)
	showFormulas(j, "noise", spec.Noise)
	showFormulas(j, "region", spec.Region)
	showEvents(j)
	j.say("")
	if s.Energy != nil {
		j.say("energy: %s", formula(spec.Energy))
		j.report("energy", formula(spec.Energy))
	}
	if s.Start != s.End {
		j.say("time: %g to %g", s.Start, s.End)
		j.report("time", []float64{s.Start, s.End})
	}
	showSolver(j)
	j.say("seed: %d", s.Seed)
	j.report("seed", s.Seed)
	return nil
}

// formula returns a value as it was written, on one line.
func formula(v model.Value) string {
	switch {
	case v.Array != nil:
		return describe(*v.Array)
	case v.Items == nil:
		return strings.Join(strings.Fields(v.Text), " ")
	}
	items := make([]string, len(v.Items))
	for i, item := range v.Items {
		items[i] = formula(item)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func formulas(defs []model.Def) (all object, lines []string) {
	for _, d := range defs {
		all, lines = append(all, field{d.Name, formula(d.Value)}), append(lines, d.Name+" = "+formula(d.Value))
	}
	return all, lines
}

func showFormulas(j *job, section string, defs []model.Def) {
	all, lines := formulas(defs)
	j.report(section, all)
	saySection(j, section, lines)
}

// showValues lists quantities with their shapes, and their values at the start.
func showValues(j *job, section string, quantities []model.Quantity) {
	var all object
	var lines []string
	for i, value := range j.values(j.system.Start, j.system.Initial(), quantities) {
		array := value.value.(expr.Array)
		line := fmt.Sprintf("%s\t%v\t%s", value.key, array.Shape, describe(array))
		if quantities[i].Node.Op != expr.OpVar && !quantities[i].Node.IsConst() {
			line += " at the start"
		}
		all, lines = append(all, field{value.key, object{{"shape", array.Shape}, {"value", array}}}), append(lines, line)
	}
	j.report(section, all)
	saySection(j, section, lines)
}

func showEvents(j *job) {
	var all []object
	var lines []string
	for i, event := range j.system.Spec.Events {
		name := j.system.Events[i].Name
		set, resets := formulas(event.Set)
		if event.Stop {
			resets = append(resets, "stop")
		}
		all = append(all, object{{"name", name}, {"when", formula(event.When)}, {"set", set}, {"stop", event.Stop}})
		lines = append(lines, strings.Join(append([]string{name + ": when " + formula(event.When)}, resets...), ", "))
	}
	j.report("events", all)
	saySection(j, "events", lines)
}

func showSolver(j *job) {
	solver := j.system.Solver
	var given object
	var words []string
	for _, f := range (object{{"method", solver.Method}, {"dt", solver.Dt}, {"rtol", solver.Rtol}, {"atol", solver.Atol}, {"max_dt", solver.MaxDt}}) {
		if f.value != "" && f.value != 0.0 {
			given, words = append(given, f), append(words, fmt.Sprintf("%s %v", f.key, f.value))
		}
	}
	j.report("solver", given)
	j.say("solver: %s", cmp.Or(strings.Join(words, ", "), "chosen by dynsim"))
}

func saySection(j *job, section string, lines []string) {
	if len(lines) == 0 {
		return
	}
	table := tabwriter.NewWriter(&j.summary, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s:\n  %s\n", section, strings.Join(lines, "\n  "))
	_ = table.Flush() // a strings.Builder takes everything
}
