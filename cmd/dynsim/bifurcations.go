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
	j.sayEach(abridged(d.Points, mostListed, "and %d more", func(p phase.Bifurcation) string {
		line := fmt.Sprintf("%s = %-11.7g %s at %s", d.Parameter, p.Value, p, j.describeState(p.State[:j.system.Size()]))
		if p.Type == phase.Hopf {
			line += fmt.Sprintf("; omega %.6g", p.Omega)
		}
		if p.Copies > 1 {
			line += fmt.Sprintf("; one of %g by symmetry", p.Copies)
		}
		return line
	}))
	var points, branches []object
	for _, p := range d.Points {
		o := object{
			{"type", p.Type}, {"value", p.Value}, {"state", j.state(p.State[:j.system.Size()])}, {"omega", omegaOf(p)},
			{"criticality", ifKnown(p.Criticality, p.Criticality != "")}, {"copies", p.Copies},
		}
		if p.Type == phase.Hopf {
			o.set("lyapunov", p.Lyapunov)
		}
		points = append(points, o)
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
	j.sayEach(abridged(d.CyclePoints, mostListed, "and %d more", func(p phase.CycleBifurcation) string {
		line := fmt.Sprintf("%s = %-11.7g %s", d.Parameter, p.Value, p.Type.Name())
		if p.Type != phase.Homoclinic && p.Type != phase.SNIC {
			line += fmt.Sprintf("; period %.6g", p.Period)
		}
		return line
	}))
	for _, p := range d.CyclePoints {
		points = append(points, object{{"type", p.Type}, {"value", p.Value}, {"period", p.Period}})
	}
	j.report("cycles", stable)
	j.report("unstable_cycles", unstable)
	j.report("cycle_points", points)
}

// omegaOf returns the frequency of a Hopf point, and NaN for any other.
func omegaOf(p phase.Bifurcation) float64 {
	if p.Type != phase.Hopf {
		return math.NaN()
	}
	return p.Omega
}

func (j *job) diagramTables(d *phase.Diagram, labels []string) error {
	parameter, ranges := []string{d.Parameter}, []string{}
	for _, end := range []string{"min ", "max "} {
		for _, label := range labels {
			ranges = append(ranges, end+label)
		}
	}
	points := j.newTable("bifurcations.csv", parameter, labels, []string{"omega", "copies", "type", "criticality"})
	for _, p := range d.Points {
		points.add(slices.Concat([]float64{p.Value}, p.State, []float64{omegaOf(p), p.Copies}), string(p.Type), string(p.Criticality))
	}
	branches := j.newTable("branches.csv", parameter, labels, []string{"branch", "copies", "stability"})
	for k, b := range d.Branches {
		for i, x := range b.States {
			branches.add(slices.Concat(b.Values[i:i+1], x, []float64{float64(k), b.Copies}), stabilityWords[b.Stable])
		}
	}
	cycles := j.newTable("cycles.csv", parameter, ranges, []string{"period", "branch", "stability"})
	for k, b := range d.Cycles {
		for i, value := range b.Values {
			cycles.add(slices.Concat([]float64{value}, b.Min[i], b.Max[i], []float64{b.Periods[i], float64(k)}), stabilityWords[b.Stable])
		}
	}
	cyclePoints := j.newTable("cycle-points.csv", parameter, ranges, []string{"period", "type"})
	for _, p := range d.CyclePoints {
		cyclePoints.add(slices.Concat([]float64{p.Value}, p.Min, p.Max, []float64{p.Period}), string(p.Type))
	}
	return errors.Join(points.commit(), branches.commit(), cycles.commit(), cyclePoints.commit())
}
