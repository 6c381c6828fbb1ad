package main

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/phase"
)

func init() { register(bifurcationsCommand) }

func bifurcationsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "bifurcations MODEL --vary NAME=FROM:TO",
		Short: "Follow equilibria and cycles along one or two parameters, and locate their bifurcations",
		Example: `  dynsim bifurcations fitzhugh-nagumo.yaml --vary I=0:2
  dynsim bifurcations two-neurons.yaml --vary gain=0.5:2 --show "v[1]"
  dynsim bifurcations wilson-cowan-inputs.yaml --vary P=-8:8 --vary Q=-12:0`,
	}
	vary := command.Flags().StringArray("vary", nil, "a parameter and its range, as `NAME=FROM:TO`; a second one gives curves in their plane")
	show := command.Flags().String("show", "", "the element, output or `EXPRESSION` to draw (default: the first element that varies much)")
	var regions []string
	declareRegions(command.Flags(), &regions)
	return modelCommand(command, func(j *job) error {
		var parameters []phase.Parameter
		for _, text := range *vary {
			name, r, err := j.namedRange("vary", text)
			if err != nil {
				return err
			}
			parameters = append(parameters, phase.Parameter{Name: name, From: r.Min, To: r.Max})
		}
		if err := j.confine(regions); err != nil {
			return err
		}
		switch {
		case len(parameters) == 1:
			return j.diagram(parameters[0], *show)
		case len(parameters) == 2 && *show != "":
			return badInput("--show is for one parameter, as the picture of two has no axis for the state; leave it out")
		case len(parameters) == 2:
			return j.parameterPlane(parameters[0], parameters[1])
		}
		return badInput("give --vary NAME=FROM:TO once or twice, as in --vary I=0:2")
	})
}

func (j *job) diagram(p phase.Parameter, show string) error {
	labels, element := j.labels(), j.element(show)
	if show != "" && element < 0 {
		if _, err := j.system.Expression(show); err != nil {
			return fmt.Errorf("--show: %w", err)
		}
		labels, element = append(labels, show), len(labels)
	}
	d, err := phase.Bifurcations(j.ctx, j.system, p.Name, p.From, p.To, labels[j.system.Size():]...)
	if err != nil {
		return err
	}
	if element < 0 {
		element = d.Liveliest()
	}
	j.say("%s: %s for %s from %g to %g", j.title(), count(len(d.Points)+len(d.CyclePoints), "bifurcation"), d.Parameter, d.From, d.To)
	j.tellRegion(d.Region)
	j.warnAll(d.Warnings)
	j.tellEquilibriumPoints(d)
	j.tellCycleFamilies(d)
	j.picture("bifurcations", func() *figure.Figure { return figure.BifurcationDiagram(j.title(), d, element, labels[element]) })
	return j.diagramTables(d, labels)
}

func (j *job) tellEquilibriumPoints(d *phase.Diagram) {
	if d.Totals > 0 {
		j.say("The equations conserve %s, held at the initial value.", count(d.Totals, "total"))
	}
	var points, branches []object
	for i, p := range d.Points {
		state, more := p.State[:j.system.Size()], ""
		o := object{{"type", p.Type}, {"value", p.Value}, {"state", j.state(state)}, {"omega", nil}, {"criticality", nil}, {"copies", p.Copies}}
		if p.Type == phase.Hopf {
			o.set("omega", p.Omega)
			o.set("lyapunov", p.Lyapunov)
			more = fmt.Sprintf("; omega %.6g", p.Omega)
		}
		if p.Criticality != "" {
			o.set("criticality", p.Criticality)
		}
		if p.Copies > 1 {
			more += fmt.Sprintf("; one of %g by symmetry", p.Copies)
		}
		if points = append(points, o); i < mostListed {
			j.say("  %s = %-11.7g %s at %s%s", d.Parameter, p.Value, p, j.describeState(state), more)
		}
	}
	if len(points) > mostListed {
		j.say("  and %d more", len(points)-mostListed)
	}
	if d.Complete {
		j.say("It is proven that the region has no other fold or branch point.")
	} else if len(d.Branches) > 0 {
		j.say("It is not proven that every branch of equilibria was found.")
	}
	for _, b := range d.Branches {
		branches = append(branches, object{{"from", slices.Min(b.Values)}, {"to", slices.Max(b.Values)}, {"stable", b.Stable}, {"copies", b.Copies}})
	}
	j.report("points", points)
	j.report("branches", branches)
	j.report("complete", d.Complete)
}

func (j *job) tellCycleFamilies(d *phase.Diagram) {
	var points, stable, unstable []object
	for i, b := range d.Cycles {
		from, to := slices.Min(b.Values), slices.Max(b.Values)
		if o := (object{{"from", from}, {"to", to}, {"family", b.Family}}); b.Stable {
			stable = append(stable, o)
		} else {
			unstable = append(unstable, o)
		}
		if i < mostListed {
			j.say("%s cycles for %s from %.6g to %.6g, with periods from %.4g to %.4g", map[bool]string{true: "Stable", false: "Unstable"}[b.Stable],
				d.Parameter, from, to, slices.Min(b.Periods), slices.Max(b.Periods))
		}
	}
	for i, p := range d.CyclePoints {
		more := fmt.Sprintf("; period %.6g", p.Period)
		if p.Type == phase.Homoclinic || p.Type == phase.SNIC {
			more = ""
		}
		if points = append(points, object{{"type", p.Type}, {"value", p.Value}, {"period", p.Period}}); i < mostListed {
			j.say("  %s = %-11.7g %s%s", d.Parameter, p.Value, p.Type.Name(), more)
		}
	}
	if len(points) > mostListed {
		j.say("  and %d more", len(points)-mostListed)
	}
	j.report("cycles", stable)
	j.report("unstable_cycles", unstable)
	j.report("cycle_points", points)
}

func (j *job) diagramTables(d *phase.Diagram, labels []string) error {
	stability := map[bool][]string{true: {"stable"}, false: {"unstable"}}
	var points, branches, cycles, cyclePoints []tableRow
	for _, p := range d.Points {
		omega := math.NaN()
		if p.Type == phase.Hopf {
			omega = p.Omega
		}
		points = append(points, tableRow{slices.Concat([]float64{p.Value}, p.State, []float64{omega, p.Copies}), []string{string(p.Type), string(p.Criticality)}})
	}
	for k, b := range d.Branches {
		for i, x := range b.States {
			branches = append(branches, tableRow{slices.Concat(b.Values[i:i+1], x, []float64{float64(k), b.Copies}), stability[b.Stable]})
		}
	}
	for k, b := range d.Cycles {
		for i, value := range b.Values {
			cycles = append(cycles, tableRow{slices.Concat([]float64{value}, b.Min[i], b.Max[i], []float64{b.Periods[i], float64(k)}), stability[b.Stable]})
		}
	}
	for _, p := range d.CyclePoints {
		cyclePoints = append(cyclePoints, tableRow{slices.Concat([]float64{p.Value}, p.Min, p.Max, []float64{p.Period}), []string{string(p.Type)}})
	}
	parameter, ranges := []string{d.Parameter}, []string{}
	for _, end := range []string{"min ", "max "} {
		for _, label := range labels {
			ranges = append(ranges, end+label)
		}
	}
	return errors.Join(
		j.writeRows("bifurcations.csv", points, parameter, labels, []string{"omega", "copies", "type", "criticality"}),
		j.writeRows("branches.csv", branches, parameter, labels, []string{"branch", "copies", "stability"}),
		j.writeRows("cycles.csv", cycles, parameter, ranges, []string{"period", "branch", "stability"}),
		j.writeRows("cycle-points.csv", cyclePoints, parameter, ranges, []string{"period", "type"}))
}
