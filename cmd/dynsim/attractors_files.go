package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase"
)

func (a *attractorSearch) drawBasins(b *phase.Basins) error {
	if a.flags.noPlots {
		return nil
	}
	if grid, ok := b.Starts.(phase.Grid); ok {
		var portrait *phase.Portrait
		note := ""
		if a.system.Size() == 1 && a.flow.HasHiddenState() {
			a.picture("attractors", func() *figure.Figure { return figure.New(a.title(), figure.Courses(b, 0, a.system.Label(0))) })
		}
		if a.flow.HasHiddenState() && a.system.Size() <= 2 {
			note = a.hiddenNote()
		} else if a.system.Size() > 2 {
			note = "starts on " + a.plane.Held(a.system) + "; the attractors are projected"
		} else if p, err := a.flow.Portrait(a.ctx, grid.View); err != nil {
			return err
		} else {
			portrait = p
		}
		a.picture("basins", func() *figure.Figure {
			panel := figure.Basins([2]string{a.system.Label(grid.X), a.system.Label(grid.Y)}, b, portrait)
			panel.Title = note
			if grid.X == grid.Y {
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
	_, err := a.drawOverview("attractors", &phase.Overview{Basins: b}, nil)
	return err
}

func (a *attractorSearch) basinTables(b *phase.Basins) error {
	var orbits []*ode.Trajectory
	err := a.table("attractors.csv", slices.Concat([]string{"label", "fraction", "error", "period"}, a.labels(), []string{"kind", "name"}), func(w *data.Writer) error {
		for i, at := range b.Attractors {
			orbits = append(orbits, at.Orbit)
			if len(at.Orbit.Times) == 1 {
				orbits[i] = nil
			}
			if err := w.WriteRow(append([]float64{float64(i), at.Fraction, at.Error, cmp.Or(at.Period, math.NaN())}, at.State...), string(at.Kind), at.Name); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && slices.ContainsFunc(orbits, func(p *ode.Trajectory) bool { return p != nil }) {
		err = a.pathTable("orbits.csv", nil, orbits, namesOf(b))
	}
	if err == nil && a.flow.Drive() > 0 && len(b.Attractors) > 0 {
		for i, at := range b.Attractors {
			orbits[i] = at.Strobe
		}
		err = a.pathTable("strobe.csv", nil, orbits, namesOf(b))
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
			row = row[:0]
			if !isGrid {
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
