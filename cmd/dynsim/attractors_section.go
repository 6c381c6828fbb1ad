package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase"
)

// sectionHeight returns what rises through 0 on the section, or nil if none was asked for.
func (s *space) sectionHeight(section string) (*expr.Node, error) {
	if section == "" {
		return nil, nil
	}
	if len(s.system.Delays) > 0 {
		return nil, badInput("--section does not support delays; orbits.csv holds a stretch of each attractor")
	}
	left, right, found := strings.Cut(section, "=")
	if !found {
		return nil, badInput("--section %.60q: write an equation, as in --section %s=0", section, s.system.Label(0))
	}
	height, err := s.system.Expression("(" + left + ") - (" + strings.TrimPrefix(right, "=") + ")")
	if err != nil {
		return nil, fmt.Errorf("--section: %w", err)
	}
	if height.Shape.Size() != 1 {
		return nil, badInput("--section %.60q: each side must be one number, as in --section %s=0", section, s.system.Label(0))
	}
	return height, nil
}

func (s *space) tellSection(section string, height *expr.Node, b *phase.Basins) error {
	sections, total := make([]*ode.Trajectory, len(b.Attractors)), 0
	for i, at := range b.Attractors {
		points := map[phase.Kind]int{phase.LimitCycle: 64, phase.Torus: 4000, phase.Chaotic: 4000}[at.Kind]
		if points == 0 {
			continue
		}
		var err error
		if sections[i], err = s.flow.Section(s.ctx, height, at.State, points); err != nil {
			return err
		}
		total += len(sections[i].Times)
	}
	if s.report("section", object{{"where", section}, {"points", total}}); total == 0 {
		s.warn("no attractor crosses the section %s upward", section)
		return nil
	}
	s.say("Section %s: %s", section, count(total, "point"))
	axes := s.axes
	if n := s.system.Size(); len(axes) != 2 {
		left, _, _ := strings.Cut(section, "=")
		others := slices.DeleteFunc([]int{0, min(1, n-1), min(2, n-1)}, func(i int) bool { return n > 2 && i == s.element(left) })
		axes = s.flow.Elements(others[:2]...)
	}
	lens, err := s.flow.Lens(axes...)
	if err != nil {
		return err
	}
	s.picture("section", func() *figure.Figure {
		panel := figure.Section(b, lens, sections)
		panel.Title = "Poincaré section at " + section + ", rising"
		return figure.Tall(s.title(), panel)
	})
	return s.pathTable("section.csv", nil, sections, namesOf(b))
}
