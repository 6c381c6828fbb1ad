package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/phase"
)

func init() { register(attractorsCommand) }

// An attractorSearch is one run of the attractors command.
type attractorSearch struct {
	*space
	view         viewFlags
	spread       spreadFlags
	grid, random int
	fromInitial  bool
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
	height, err := a.sectionHeight()
	if err != nil {
		return err
	}
	starts, err := a.starts()
	if err != nil {
		return err
	}
	return a.basins(starts, func(b *phase.Basins) error { return a.tell(b, height) })
}

func (a *attractorSearch) tell(b *phase.Basins, height *expr.Node) error {
	a.say("%s: %s from %s", a.title(), count(len(b.Attractors), "attractor"), a.describeStarts(b.Starts))
	if !a.fromInitial {
		a.tellRegion(a.flow.Region)
	}
	a.tellBasins(b)
	if err := a.drawBasins(b); err != nil {
		return err
	}
	if err := a.basinTables(b); err != nil || height == nil {
		return err
	}
	return a.tellSection(height, b)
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
	return a.plane.Grid(cmp.Or(a.grid, 256)), nil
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

func (j *job) describeAttractor(a phase.Attractor) string {
	switch a.Kind {
	case phase.LimitCycle:
		return fmt.Sprintf("%s: period %.9g, Floquet multipliers %s", a.Name, a.Period, describeEigenvalues(rounded(a.Floquet)))
	case phase.Torus, phase.Chaotic:
		return fmt.Sprintf("%s: largest Lyapunov exponent %.2g", a.Name, a.Exponent)
	case phase.Continuum:
		return fmt.Sprintf("%s: one is %s", a.Name, j.describeState(a.State))
	}
	if match := a.Recall; match != nil {
		return fmt.Sprintf("%s: overlap %.3g with pattern %d, %s wrong", a.Name, match.Overlaps[match.Nearest], match.Nearest, count(match.Wrong, "neuron"))
	}
	return fmt.Sprintf("%s: %s at %s", a.Name, a.Equilibrium.Describe(), j.describeState(a.State))
}

func namesOf(b *phase.Basins) (names []string) {
	for _, a := range b.Attractors {
		names = append(names, a.Name)
	}
	return names
}

// rounded drops the digits of multipliers that differences do not give.
func rounded(multipliers []complex128) (kept []complex128) {
	for _, m := range multipliers {
		kept = append(kept, complex(math.Round(real(m)*1e6)/1e6, math.Round(imag(m)*1e6)/1e6))
	}
	return kept
}

// attractors returns them as JSON.
func (j *job) attractors(attractors []phase.Attractor) []object {
	objects := make([]object, len(attractors))
	for i, a := range attractors {
		o := object{
			{"kind", a.Kind}, {"name", a.Name}, {"state", j.state(a.State)}, {"fraction", a.Fraction}, {"error", a.Error},
			{"period", nil}, {"floquet", a.Floquet},
		}
		switch a.Kind {
		case phase.LimitCycle:
			o.set("period", a.Period)
		case phase.Torus, phase.Chaotic:
			o.set("exponent", a.Exponent)
		default:
			o.set("eigenvalues", a.Equilibrium.Eigenvalues)
		}
		objects[i] = o
	}
	return objects
}

func (a *attractorSearch) tellBasins(b *phase.Basins) {
	order := make([]int, len(b.Attractors))
	for i := range order {
		order[i] = i
	}
	if len(order) > mostListed {
		slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(b.Attractors[j].Fraction, b.Attractors[i].Fraction) })
	}
	for _, i := range order[:min(len(order), mostListed)] {
		at := b.Attractors[i]
		a.say("  %6.2f%% ± %.2f  %s", 100*at.Fraction, 100*at.Error, a.describeAttractor(at))
	}
	if len(order) > mostListed {
		a.say("  and %d more with smaller basins", len(order)-mostListed)
	}
	tellShare := func(fate string, share float64) {
		a.report(fate, share)
		if share > 0 {
			a.say("  %6.2f%%         %s", 100*share, fate)
		}
	}
	tellShare("diverged", b.Diverged)
	tellShare("undecided", b.Undecided)
	a.warnOfFates(b)
	a.report("attractors", a.attractors(b.Attractors))
	a.report("starts", len(b.Labels))
}

func (j *job) warnOfFates(b *phase.Basins) {
	if b.Undecided > 0 {
		j.warn("%.3g%% of the starts are undecided: %s", 100*b.Undecided, strings.Join(b.Doubts, "; "))
	}
	if len(b.Drifting) > 0 {
		j.warn("%s drifts away at a steady pace, which counts as diverging; if it is an angle, write it as its sine and cosine", j.system.Label(b.Drifting[0]))
	}
}
