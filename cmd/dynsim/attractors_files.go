package main

import (
	"cmp"
	"fmt"
	"math"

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

// attractorTables writes the attractors, the orbits of those that move, and their points under a drive.
func (s *space) attractorTables(b *phase.Basins) error {
	t := s.newTable("attractors.csv", []string{"label", "fraction", "error", "period"}, s.labels(), []string{"kind", "name"})
	orbits, strobes := make([]*ode.Trajectory, len(b.Attractors)), make([]*ode.Trajectory, len(b.Attractors))
	for i, at := range b.Attractors {
		t.add(append([]float64{float64(i), at.Fraction, at.Error, cmp.Or(at.Period, math.NaN())}, at.State...), string(at.Kind), at.Name)
		strobes[i] = at.Strobe
		if len(at.Orbit.Times) != 1 {
			orbits[i] = at.Orbit
		}
	}
	err := t.commit()
	if err == nil && cmp.Or(orbits...) != nil {
		err = s.pathTable("orbits.csv", nil, orbits, namesOf(b))
	}
	if err == nil && s.flow.Drive() > 0 && len(b.Attractors) > 0 {
		err = s.pathTable("strobe.csv", nil, strobes, namesOf(b))
	}
	return err
}

// basinTable writes a grid as a matrix of labels, with a row for each y from the bottom. Other starts get a row each.
func (s *space) basinTable(b *phase.Basins) error {
	x := make([]float64, s.system.Size(), s.system.Size()+1) // with room for the label
	grid, isGrid := b.Starts.(phase.Grid)
	if !isGrid {
		return s.tableOf("basins.csv", append(s.labels(), "label"), len(b.Labels), func(i int) []float64 {
			b.Starts.At(i, x)
			return append(x, float64(b.Labels[i]))
		})
	}
	columns, row := make([]string, grid.Columns), make([]float64, grid.Columns)
	for i := range columns {
		grid.At(i, x)
		columns[i] = fmt.Sprintf("%s=%.8g", s.system.Label(grid.X), x[grid.X])
	}
	return s.tableOf("basins.csv", columns, grid.Rows, func(y int) []float64 {
		for i := range row {
			row[i] = float64(b.Labels[y*grid.Columns+i])
		}
		return row
	})
}
