package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/phase"
)

func init() { register(bifurcationsCommand) }

func bifurcationsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "bifurcations MODEL --vary NAME=FROM:TO",
		Short: "Follow equilibria and stable cycles along a parameter, and locate their bifurcations",
		Example: `  dynsim bifurcations fitzhugh-nagumo.yaml --vary I=0:2
  dynsim bifurcations two-neurons.yaml --vary gain=0.5:2 --show "v[1]"`,
	}
	vary := command.Flags().String("vary", "", "the parameter and its range, as `NAME=FROM:TO`")
	show := command.Flags().String("show", "", "the `ELEMENT` of the state to draw (default: the first that varies much)")
	var regions []string
	declareRegions(command.Flags(), &regions)
	return modelCommand(command, func(j *job) error {
		name, r, err := j.namedRange("vary", *vary)
		if err != nil {
			return err
		}
		element := j.element(*show)
		if *show != "" && element < 0 {
			return badInput("--show: %.60q is not an element of the state; %s", *show, expr.Suggest(*show, j.labels()))
		}
		if err := j.confine(regions); err != nil {
			return err
		}
		if len(j.system.Events) > 0 {
			j.warn("the equilibria are those of the flow between events; only the cycles take events in")
		}
		d, err := phase.Bifurcations(j.ctx, j.system, name, r.Min, r.Max)
		if err != nil {
			return err
		}
		if element < 0 {
			element = d.Liveliest()
		}
		j.tellDiagram(d)
		j.picture("bifurcations", func() *figure.Figure {
			return figure.New(j.title(), figure.Bifurcations(d, element, j.system.Label(element)))
		})
		return j.diagramTables(d)
	})
}

func (j *job) tellDiagram(d *phase.Diagram) {
	j.say("%s: %s for %s from %g to %g", j.title(), count(len(d.Points), "bifurcation"), d.Parameter, d.From, d.To)
	j.tellRegion(d.Region)
	j.warnAll(d.Warnings)
	var points, cycles []object
	for i, p := range d.Points {
		o := object{{"type", p.Type}, {"value", p.Value}, {"state", j.state(p.State)}, {"omega", nil}, {"criticality", nil}}
		more := ""
		if p.Type == phase.Hopf {
			o.set("omega", p.Omega)
			o.set("lyapunov", p.Lyapunov)
			more = fmt.Sprintf("; omega %.6g", p.Omega)
		}
		if p.Criticality != "" {
			o.set("criticality", p.Criticality)
		}
		points = append(points, o)
		if i < mostListed {
			j.say("  %s = %-11.7g %s at %s%s", d.Parameter, p.Value, strings.TrimSpace(string(p.Criticality)+" "+string(p.Type)), j.describeState(p.State), more)
		}
	}
	if len(points) > mostListed {
		j.say("  and %d more", len(points)-mostListed)
	}
	for _, b := range d.Cycles {
		from, to := b.Values[0], b.Values[len(b.Values)-1]
		j.say("Stable cycles for %s from %.4g to %.4g, with periods from %.4g to %.4g", d.Parameter, from, to, slices.Min(b.Periods), slices.Max(b.Periods))
		cycles = append(cycles, object{{"from", from}, {"to", to}})
	}
	j.report("points", points)
	j.report("cycles", cycles)
}

func (j *job) diagramTables(d *phase.Diagram) error {
	type row struct {
		values []float64
		text   []string
	}
	var points, branches, cycles []row
	for _, p := range d.Points {
		omega := math.NaN()
		if p.Type == phase.Hopf {
			omega = p.Omega
		}
		points = append(points, row{slices.Concat([]float64{p.Value}, p.State, []float64{omega}), []string{string(p.Type), string(p.Criticality)}})
	}
	for k, b := range d.Branches {
		stability := "unstable"
		if b.Stable {
			stability = "stable"
		}
		for i, x := range b.States {
			branches = append(branches, row{slices.Concat(b.Values[i:i+1], x, []float64{float64(k)}), []string{stability}})
		}
	}
	for k, b := range d.Cycles {
		for i, value := range b.Values {
			cycles = append(cycles, row{slices.Concat([]float64{value}, b.Min[i], b.Max[i], []float64{b.Periods[i], float64(k)}), nil})
		}
	}
	var ranges []string
	for _, end := range []string{"min ", "max "} {
		for _, label := range j.labels() {
			ranges = append(ranges, end+label)
		}
	}
	write := func(name string, rows []row, columns ...string) error {
		return j.table(name, append([]string{d.Parameter}, columns...), func(w *data.Writer) (err error) {
			for i := 0; i < len(rows) && err == nil; i++ {
				err = w.WriteRow(rows[i].values, rows[i].text...)
			}
			return err
		})
	}
	return errors.Join(
		write("bifurcations.csv", points, append(j.labels(), "omega", "type", "criticality")...),
		write("branches.csv", branches, append(j.labels(), "branch", "stability")...),
		write("cycles.csv", cycles, append(ranges, "period", "branch")...))
}
