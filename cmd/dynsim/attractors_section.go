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
func (a *attractorSearch) sectionHeight() (*expr.Node, error) {
	if a.section == "" {
		return nil, nil
	}
	if len(a.system.Delays) > 0 {
		return nil, badInput("--section does not support delays; orbits.csv holds a stretch of each attractor")
	}
	left, right, found := strings.Cut(a.section, "=")
	if !found {
		return nil, badInput("--section %.60q: write an equation, as in --section %s=0", a.section, a.system.Label(0))
	}
	height, err := a.system.Expression("(" + left + ") - (" + strings.TrimPrefix(right, "=") + ")")
	if err != nil {
		return nil, fmt.Errorf("--section: %w", err)
	}
	if height.Shape.Size() != 1 {
		return nil, badInput("--section %.60q: each side must be one number, as in --section %s=0", a.section, a.system.Label(0))
	}
	return height, nil
}

func (a *attractorSearch) tellSection(height *expr.Node, b *phase.Basins) error {
	sections, total := make([]*ode.Trajectory, len(b.Attractors)), 0
	for i, at := range b.Attractors {
		points := map[phase.Kind]int{phase.LimitCycle: 64, phase.Torus: 4000, phase.Chaotic: 4000}[at.Kind]
		if points == 0 {
			continue
		}
		var err error
		if sections[i], err = a.flow.Section(a.ctx, height, at.State, points); err != nil {
			return err
		}
		total += len(sections[i].Times)
	}
	if a.report("section", object{{"where", a.section}, {"points", total}}); total == 0 {
		a.warn("no attractor crosses the section %s upward", a.section)
		return nil
	}
	a.say("Section %s: %s", a.section, count(total, "point"))
	axes := a.axes
	if n := a.system.Size(); len(axes) != 2 {
		left, _, _ := strings.Cut(a.section, "=")
		others := slices.DeleteFunc([]int{0, min(1, n-1), min(2, n-1)}, func(i int) bool { return n > 2 && i == a.element(left) })
		axes = a.flow.Elements(others[:2]...)
	}
	lens, err := a.flow.Lens(axes...)
	if err != nil {
		return err
	}
	a.picture("section", func() *figure.Figure {
		panel := figure.Section(b, lens, sections)
		panel.Title = "Poincaré section at " + a.section + ", rising"
		return figure.Tall(a.title(), panel)
	})
	return a.pathTable("section.csv", nil, sections, namesOf(b))
}
