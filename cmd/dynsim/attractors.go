package main

import (
	"cmp"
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
	for _, f := range (object{{"diverged", b.Diverged}, {"undecided", b.Undecided}}) {
		if a.report(f.key, f.value); f.value != 0.0 {
			a.say("  %6.2f%%         %s", 100*f.value.(float64), f.key)
		}
	}
	if b.Undecided > 0 {
		a.warn("%.3g%% of the starts are undecided: %s", 100*b.Undecided, strings.Join(b.Doubts, "; "))
	}
	if len(b.Drifting) > 0 {
		a.warn("%s drifts away at a steady pace, which counts as diverging; if it is an angle, write it as its sine and cosine", a.system.Label(b.Drifting[0]))
	}
	a.report("attractors", a.attractors(b.Attractors))
	a.report("starts", len(b.Labels))
}

func (a *attractorSearch) drawBasins(b *phase.Basins) error {
	if a.flags.noPlots {
		return nil
	}
	if grid, ok := b.Starts.(phase.Grid); ok {
		var portrait *phase.Portrait
		note := ""
		if a.system.Size() > 2 {
			note = "starts on " + a.plane.Held(a.system) + "; the attractors are projected"
		} else if p, err := a.flow.Portrait(a.ctx, grid.View); err != nil {
			return err
		} else {
			portrait = p
		}
		a.picture("basins", func() *figure.Figure {
			panel := figure.Basins([2]string{a.system.Label(grid.X), a.system.Label(grid.Y)}, b, portrait)
			if panel.Title = note; grid.X == grid.Y {
				return &figure.Figure{Title: a.title(), Panels: []*figure.Panel{panel}, Height: 170}
			}
			return figure.Tall(a.title(), panel)
		})
		return nil
	}
	if !a.fromInitial {
		a.picture("fractions", func() *figure.Figure { return figure.New(a.title(), figure.Fractions(b)) })
	}
	if len(b.Attractors) == 0 {
		return nil
	}
	o := &phase.Overview{Basins: b}
	lens, err := a.lens(o)
	if err != nil {
		return err
	}
	a.picture("attractors", func() *figure.Figure {
		panel := figure.Overview(o, lens)
		if a.system.Size() > 2 {
			panel.Title = lens.Note
		}
		return figure.Tall(a.title(), panel)
	})
	return nil
}

func (a *attractorSearch) basinTables(b *phase.Basins) error {
	var orbits []*phase.Path
	err := a.table("attractors.csv", slices.Concat([]string{"label", "fraction", "error", "period"}, a.labels(), []string{"kind", "name"}), func(w *data.Writer) error {
		for i, at := range b.Attractors {
			if orbits = append(orbits, at.Orbit); at.Orbit.Len() == 1 {
				orbits[i] = nil
			}
			if err := w.WriteRow(append([]float64{float64(i), at.Fraction, at.Error, cmp.Or(at.Period, math.NaN())}, at.State...), string(at.Kind), at.Name); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && slices.ContainsFunc(orbits, func(p *phase.Path) bool { return p != nil }) {
		err = a.pathTable("orbits.csv", nil, orbits, namesOf(b))
	}
	if err != nil || a.fromInitial {
		return err
	}
	// A grid is a matrix of labels, with a row for each y from the bottom. Other starts get a row each.
	width, columns, x := 1, append(a.labels(), "label"), make([]float64, a.system.Size())
	grid, isGrid := b.Starts.(phase.Grid)
	if isGrid {
		width, columns = grid.Columns, nil
		for i := range width {
			grid.At(i, x)
			columns = append(columns, fmt.Sprintf("%s=%.8g", a.system.Label(grid.X), x[grid.X]))
		}
	}
	return a.table("basins.csv", columns, func(w *data.Writer) (err error) {
		var row []float64
		for first := 0; first < len(b.Labels) && err == nil; first += width {
			if row = row[:0]; !isGrid {
				b.Starts.At(first, x)
				row = append(row, x...)
			}
			for _, label := range b.Labels[first : first+width] {
				row = append(row, float64(label))
			}
			err = w.WriteRow(row)
		}
		return err
	})
}
