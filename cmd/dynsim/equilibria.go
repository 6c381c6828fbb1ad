package main

import (
	"fmt"
	"math/cmplx"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/figure"
)

func init() { register(equilibriaCommand) }

func equilibriaCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "equilibria MODEL",
		Short: "Find and classify all equilibria, and prove that none is missing",
		Example: `  dynsim equilibria two-neurons.yaml
  dynsim equilibria network.yaml --near --set v=0.5   # the one near a state, at any size`,
	}
	var settings equilibrium.Settings
	near := command.Flags().Bool("near", false, "find only the equilibrium near the initial state")
	command.Flags().Var((*natural)(&settings.Boxes), "boxes", "the most boxes that the proof examines (default: a few seconds' worth)")
	command.Flags().Var((*natural)(&settings.Starts), "starts", "the number of Newton starts if the proof does not finish")
	command.Flags().Var((*natural)(&settings.Leading), "leading", "how many eigenvalues to find for over 200 states (default 6)")
	return modelCommand(command, func(j *job) error {
		if len(j.system.Events) > 0 {
			j.warn("events are ignored: these are the equilibria of the flow between them")
		}
		if *near {
			point, err := equilibrium.Near(j.ctx, j.system, j.system.Initial(), &settings)
			if err != nil {
				return err
			}
			return j.tellNearest([]equilibrium.Point{*point})
		}
		result, err := equilibrium.Find(j.ctx, j.system, &settings)
		if err != nil {
			return err
		}
		if result.Starts == 1 && j.system.Size() > equilibrium.MaxDense {
			return j.tellNearest(result.Points)
		}
		proof := "proven to be all"
		if !result.Complete {
			proof = "not proven to be all"
			j.warn("the list may be incomplete: %s", result.Reason)
		}
		j.say("%s: %s, %s", j.title(), countEquilibria(result.Points), proof)
		j.tellRegion(result.Region)
		j.report("complete", result.Complete)
		j.report("boxes", result.Boxes)
		j.report("starts", result.Starts)
		return j.tellEquilibria(result.Points)
	})
}

// tellNearest reports a search that had the initial state as its only start.
func (j *job) tellNearest(points []equilibrium.Point) error {
	if len(points) == 0 {
		return equilibrium.ErrNotFound
	}
	j.say("%s: the equilibrium near the initial state; there may be others", j.title())
	j.report("complete", false)
	return j.tellEquilibria(points)
}

func countEquilibria(points []equilibrium.Point) string {
	isolated := len(slices.DeleteFunc(slices.Clone(points), func(p equilibrium.Point) bool { return !p.Isolated }))
	text := fmt.Sprintf("%d equilibria", isolated)
	if isolated == 1 {
		text = "1 equilibrium"
	}
	sets := count(len(points)-isolated, "set") + " of equilibria"
	switch isolated {
	case len(points):
		return text
	case 0:
		return sets
	}
	return text + " and " + sets
}

// tellRegion says which box was searched, and where it came from.
func (j *job) tellRegion(r equilibrium.Region) {
	var ranges object
	var parts []string
	for i, high := range j.system.Split(r.Max) {
		name, low := j.system.States[i].Name, j.system.Split(r.Min)[i]
		ranges.set(name, []expr.Array{low, high})
		parts = append(parts, fmt.Sprintf("%s in [%.6g, %.6g]", name, slices.Min(low.Data), slices.Max(high.Data)))
	}
	if len(parts) > 8 {
		parts = append(parts[:8], "...")
	}
	j.report("region", object{{"source", r.Source}, {"ranges", ranges}})
	text := strings.Join(parts, ", ")
	switch r.Source {
	case equilibrium.Trapping:
		text += " (derived: beyond it the flow points back)"
	case equilibrium.Chosen:
		j.warn("the model has no full region, so dynsim chose %s; nothing is claimed outside it", text)
		text += " (chosen)"
	}
	j.say("Region: %s", text)
}

// equilibria returns points as JSON.
func (j *job) equilibria(points []equilibrium.Point) []object {
	objects := make([]object, len(points))
	for i, p := range points {
		objects[i] = object{
			{"state", j.state(p.State)}, {"stability", p.Stability}, {"kind", p.Kind}, {"isolated", p.Isolated}, {"proven", p.Proven},
			{"eigenvalues", p.Eigenvalues}, {"eigenvectors", p.Eigenvectors},
		}
		if !p.Isolated {
			objects[i] = append(objects[i], field{"dimension", p.Dimension}, field{"members", p.Members})
		}
	}
	return objects
}

func describeEigenvalues(values []complex128) string {
	const most = 6
	var parts []string
	for _, v := range values {
		switch {
		case len(parts) == most:
			return strings.Join(parts, ", ") + ", ..."
		case imag(v) == 0:
			parts = append(parts, fmt.Sprintf("%.5g", real(v)+0))
		case imag(v) > 0:
			parts = append(parts, fmt.Sprintf("%.5g ± %.5gi", real(v)+0, imag(v)))
		}
	}
	return strings.Join(parts, ", ")
}

// mostListed is how many equilibria or regions a summary lists.
const mostListed = 30

func (j *job) tellEquilibria(points []equilibrium.Point) error {
	for _, p := range points[:min(len(points), mostListed)] {
		j.say("  %-16s %s; eigenvalues %s", p.Describe(), j.describeState(p.State), describeEigenvalues(p.Eigenvalues))
	}
	if len(points) > mostListed {
		stable := len(slices.DeleteFunc(slices.Clone(points), func(p equilibrium.Point) bool { return p.Stability != equilibrium.Stable }))
		j.say("  and %d more; %d of the %d are stable", len(points)-mostListed, stable, len(points))
	}
	j.report("equilibria", j.equilibria(points))
	if len(points) > 0 {
		j.picture("equilibria", func() *figure.Figure { return j.drawEquilibria(points) })
	}
	return j.table("equilibria.csv", append(j.labels(), "leading real part", "leading imaginary part", "stability", "kind"), func(w *data.Writer) error {
		for _, p := range points {
			leading := append(slices.Clone(p.Eigenvalues), cmplx.NaN())[0]
			if err := w.WriteRow(append(slices.Clone(p.State), real(leading), imag(leading)), string(p.Stability), string(p.Kind)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (j *job) drawEquilibria(points []equilibrium.Point) *figure.Figure {
	eigenvalues := figure.Eigenvalues(points)
	eigenvalues.Title = "Eigenvalues"
	if j.system.Size() == 1 || len(points) == 1 && points[0].Isolated {
		return figure.New(j.title(), eigenvalues)
	}
	states := figure.NewPanel(j.system.Label(0), j.system.Label(1))
	states.Title = "Equilibria"
	if j.system.Size() > 2 {
		states.Title = "Equilibria, projected"
	}
	states.Equilibria(points, 0, 1)
	return figure.New(j.title(), states, eigenvalues)
}
