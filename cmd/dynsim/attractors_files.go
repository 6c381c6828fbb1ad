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

func (s *space) drawBasins(b *phase.Basins, fromInitial bool) error {
	if s.flags.noPlots {
		return nil
	}
	if grid, ok := b.Starts.(phase.Grid); ok {
		var portrait *phase.Portrait
		note := ""
		if s.system.Size() == 1 && s.flow.HasHiddenState() {
			s.picture("attractors", func() *figure.Figure { return figure.New(s.title(), figure.Courses(b, 0, s.system.Label(0))) })
		}
		if s.flow.HasHiddenState() && s.system.Size() <= 2 {
			note = s.hiddenNote()
		} else if s.system.Size() > 2 {
			note = "starts on " + s.plane.Held(s.system) + "; the attractors are projected"
		} else if p, err := s.flow.Portrait(s.ctx, grid.View); err != nil {
			return err
		} else {
			portrait = p
		}
		s.picture("basins", func() *figure.Figure {
			panel := figure.Basins([2]string{s.system.Label(grid.X), s.system.Label(grid.Y)}, b, portrait)
			panel.Title = note
			if grid.X == grid.Y {
				return &figure.Figure{Title: s.title(), Panels: []*figure.Panel{panel}, Height: 170}
			}
			return figure.Tall(s.title(), panel)
		})
		return nil
	}
	if !fromInitial {
		s.picture("fractions", func() *figure.Figure { return figure.New(s.title(), figure.Fractions(b)) })
	}
	if len(b.Attractors) == 0 {
		return nil
	}
	_, err := s.drawOverview("attractors", &phase.Overview{Basins: b}, nil)
	return err
}

func (s *space) basinTables(b *phase.Basins, fromInitial bool) error {
	var orbits []*ode.Trajectory
	err := s.table("attractors.csv", slices.Concat([]string{"label", "fraction", "error", "period"}, s.labels(), []string{"kind", "name"}), func(w *data.Writer) error {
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
		err = s.pathTable("orbits.csv", nil, orbits, namesOf(b))
	}
	if err == nil && s.flow.Drive() > 0 && len(b.Attractors) > 0 {
		for i, at := range b.Attractors {
			orbits[i] = at.Strobe
		}
		err = s.pathTable("strobe.csv", nil, orbits, namesOf(b))
	}
	if err != nil || fromInitial {
		return err
	}
	// A grid is a matrix of labels, with a row for each y from the bottom. Other starts get a row each.
	width, columns, x := 1, append(s.labels(), "label"), make([]float64, s.system.Size())
	grid, isGrid := b.Starts.(phase.Grid)
	if isGrid {
		width, columns = grid.Columns, nil
		for i := range width {
			grid.At(i, x)
			columns = append(columns, fmt.Sprintf("%s=%.8g", s.system.Label(grid.X), x[grid.X]))
		}
	}
	return s.table("basins.csv", columns, func(w *data.Writer) (err error) {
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
