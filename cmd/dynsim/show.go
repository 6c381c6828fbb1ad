package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/modelfile"
)

func showCommand() *cobra.Command {
	var asYAML bool
	command := &cobra.Command{
		Use:     "show MODEL",
		Short:   "Print a model as understood: its equations, shapes and values",
		Example: "  dynsim show hopfield.yaml --set gain=8\n  dynsim show neuron.ode --yaml > neuron.yaml",
	}
	command.Flags().BoolVar(&asYAML, "yaml", false, "print it as a model file, with a family written out as its equations")
	modelCommand(command, func(j *job) error {
		if asYAML {
			return modelfile.Write(&j.summary, j.system)
		}
		return show(j)
	})
	command.MarkFlagsMutuallyExclusive("yaml", "json")
	return command
}

func show(j *job) error {
	s, spec := j.system, j.system.Spec
	j.say("%s: %s in %s", j.title(), count(s.Size(), "value"), count(len(s.States), "state"))
	j.report("name", j.title())
	j.report("size", s.Size())
	showFormulas(j, "equations", spec.Equations)
	showValues(j, "parameters", s.Parameters)
	showValues(j, "initial", s.StateQuantities())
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
	for i, array := range j.system.Eval(j.system.Start, j.system.Initial(), nodesOf(quantities)...) {
		q := quantities[i]
		line := fmt.Sprintf("%s\t%v\t%s", q.Name, array.Shape, describe(array))
		if q.Node.Op != expr.OpVar && !q.Node.IsConst() {
			line += " at the start"
		}
		all, lines = append(all, field{q.Name, object{{"shape", array.Shape}, {"value", array}}}), append(lines, line)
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

// solverSettings returns those settings that are set, under their names in a model file.
func solverSettings(s model.Solver) object {
	all := object{{"method", s.Method}, {"dt", s.Dt}, {"rtol", s.Rtol}, {"atol", s.Atol}, {"max_dt", s.MaxDt}}
	return slices.DeleteFunc(all, func(f field) bool { return f.value == "" || f.value == 0.0 })
}

func showSolver(j *job) {
	var words []string
	for _, f := range solverSettings(j.system.Solver) {
		words = append(words, fmt.Sprintf("%s %v", f.key, f.value))
	}
	j.report("solver", solverSettings(j.system.Solver))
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
