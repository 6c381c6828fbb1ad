package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/phase"
	"github.com/dynsim/dynsim/sweep/basins"
	"github.com/dynsim/dynsim/sweep/chunks"
)

// defaultGrid is the cells along a side of a map of basins: a few pixels each.
const defaultGrid = 256

// An attractorSearch is one run of the attractors command.
type attractorSearch struct {
	*space
	view         viewFlags
	spread       spreadFlags
	grid, random int
	fromInitial  bool
	spectra      bool
	section      string
}

func attractorsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "attractors MODEL",
		Short: "Find fixed points, cycles, tori and chaos, and draw their basins",
		Example: `  dynsim attractors two-neurons.yaml --grid 512
  dynsim attractors hopfield.yaml --starts 5000
  dynsim attractors lorenz.yaml --from-initial --section z=27`,
	}
	a, flags := &attractorSearch{}, command.Flags()
	flags.Var((*natural)(&a.grid), "grid", "the cells along a side of the grid of starts (default 256, or fewer if runs are slow)")
	flags.Var((*natural)(&a.random), "starts", "the number of random starts in the region (default 10000, or fewer if the model is large or its runs are slow)")
	flags.BoolVar(&a.fromInitial, "from-initial", false, "follow the initial state alone")
	flags.BoolVar(&a.spectra, "spectra", false, "find the eigenvalues of the fixed points of a model with over 32 elements too")
	flags.StringVar(&a.section, "section", "", "draw the Poincaré section where the left side of `A=B` rises through the right")
	a.view.declare(flags)
	a.spread.declare(command)
	command.MarkFlagsMutuallyExclusive("grid", "starts", "from-initial")
	return modelCommand(command, func(j *job) (err error) {
		if err := a.spread.prepare(j); err != nil {
			return err
		}
		if a.space, err = a.view.open(j); err != nil {
			return err
		}
		return a.run()
	})
}

func (a *attractorSearch) run() error {
	height, err := a.sectionHeight(a.section)
	if err != nil {
		return err
	}
	starts, err := a.starts()
	if err != nil {
		return err
	}
	path := a.output("basins")
	options := basins.Options{Thin: a.grid == 0 && a.random == 0}
	if !a.spread.restart {
		options.Resume = path
	}
	plan, err := basins.NewPlan(a.ctx, a.flow, starts, options)
	if err != nil {
		return err
	}
	return a.spread.run(a.job, path, plan.Work(), plan.Study, func(store *chunks.Store) error {
		plan.Census.Progress = a.progress("slow and rare runs")
		b, err := plan.Merge(a.ctx, store)
		if err == nil && a.spectra {
			err = a.flow.Spectra(a.ctx, b.Attractors)
		}
		if err == nil {
			err = a.tell(b, plan.Study.Region, height)
		}
		if err != nil {
			return err
		}
		return a.manifest("basins.json", store)
	})
}

func (a *attractorSearch) tell(b *phase.Basins, region equilibrium.Region, height *expr.Node) error {
	a.say("%s: %s from %s", a.title(), count(len(b.Attractors), "attractor"), a.describeStarts(b.Starts))
	if !a.fromInitial {
		a.tellRegion(region)
	}
	a.tellDrive()
	a.tellBasins(b)
	err := a.drawBasins(b, a.fromInitial)
	if err == nil {
		err = a.attractorTables(b)
	}
	if err == nil && !a.fromInitial {
		err = a.basinTable(b)
	}
	if err != nil || height == nil {
		return err
	}
	return a.tellSection(a.section, height, b)
}

// starts returns those that the flags ask for.
func (a *attractorSearch) starts() (phase.Starts, error) {
	n := a.system.Size()
	switch {
	case a.fromInitial:
		return phase.List{a.system.Initial()}, nil
	case a.plane == nil && a.grid != 0:
		return nil, badInput("--grid needs a plane; pick two elements of the state, as in --axes %s,%s", a.system.Label(0), a.system.Label(n-1))
	case a.plane == nil || a.random != 0:
		starts := a.flow.Random()
		starts.Count = cmp.Or(a.random, starts.Count)
		return starts, nil
	case n == 1 && a.grid != 0:
		return phase.Grid{View: *a.plane, Columns: a.grid, Rows: 1}, nil
	}
	return a.plane.Grid(cmp.Or(a.grid, defaultGrid)), nil
}

func (a *attractorSearch) describeStarts(starts phase.Starts) string {
	grid, isGrid := starts.(phase.Grid)
	switch n := a.system.Size(); {
	case a.fromInitial:
		return "the initial state"
	case !isGrid:
		return count(starts.Len(), "random start")
	case n == 1:
		return count(starts.Len(), "even start")
	case n == 2:
		return fmt.Sprintf("a grid of %d x %d starts", grid.Columns, grid.Rows)
	}
	return fmt.Sprintf("a grid of %d x %d starts, on %s", grid.Columns, grid.Rows, grid.Held(a.system))
}
