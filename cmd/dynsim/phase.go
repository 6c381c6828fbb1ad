package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/phase"
)

func phaseCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "phase MODEL",
		Short: "Draw the phase portrait: flow, nullclines, equilibria, manifolds and cycles",
		Example: `  dynsim phase fitzhugh-nagumo.yaml
  dynsim phase hodgkin-huxley.yaml --axes V,n             # a slice through the initial state
  dynsim phase hodgkin-huxley.yaml --axes V,n --project   # whole runs, seen on that plane`,
	}
	var view viewFlags
	view.declare(command.Flags())
	project := command.Flags().Bool("project", false, "project runs on the axes, in place of taking a slice")
	basins := command.Flags().Bool("basins", false, "paint the basins of attraction under the portrait of a plane")
	command.MarkFlagsMutuallyExclusive("project", "basins")
	command.MarkFlagsMutuallyExclusive("project", "window")
	return modelCommand(command, func(j *job) error {
		whole, notes := j.system, phase.Omitted(j.system)
		wantsPlane := view.axes != "" || view.window != "" || *basins || whole.Size() == 2
		driven := !whole.Noisy() && whole.DrivePeriod() > 0
		switch {
		case driven && (*project || !wantsPlane):
			notes = nil
		case driven:
			j.warn("the rates depend on t, and are shown as they are at t = %g; --project shows runs under the drive", whole.Start)
			j.system = whole.Frozen(whole.Start)
		case notes != nil || len(whole.Delays) == 0: // freezing would drop a history
			if !whole.Autonomous() && whole.Spec != nil {
				j.warn("the rates depend on t, and are shown as they are at t = %g; --time START:END picks another start", whole.Start)
			}
			j.system = whole.Frozen(whole.Start)
		}
		s, err := view.open(j)
		if err != nil {
			return err
		}
		if s.plane == nil && *basins {
			return badInput("--basins needs a plane; pick two elements of the state, as in --axes %s,%s", j.system.Label(0), j.system.Label(j.system.Size()-1))
		}
		if s.plane == nil || *project && j.system.Size() > 1 || s.flow.HasHiddenState() && j.system.Size() != 2 {
			return s.tellOverview(notes)
		}
		return s.tellPortrait(notes, *basins)
	})
}

func (s *space) tellPortrait(notes []string, basins bool) error {
	p, err := s.flow.Portrait(s.ctx, *s.plane)
	if err != nil {
		return err
	}
	switch {
	case s.flow.HasHiddenState():
		notes = append(notes, "a projection: the flow and the nullclines are those of a constant past")
		s.report("view", "projection")
	case s.system.Size() > 2:
		notes = append(notes, s.plane.Held(s.system))
		s.report("view", "slice")
	default:
		s.report("view", "plane")
	}
	s.say("%s: %s, %s", s.title(), countEquilibria(p.Equilibria), count(len(p.Cycles), "limit cycle"))
	for _, note := range notes {
		s.say("Shown: %s", note)
	}
	s.tellRegion(s.flow.Region)
	for _, e := range p.Equilibria[:min(len(p.Equilibria), mostListed)] {
		s.say("  %-16s %s", e.Describe(), s.describeState(e.State))
	}
	var cycles []object
	for _, c := range p.Cycles {
		s.say("  %-16s period %.7g", c.Describe(), c.Period)
		cycles = append(cycles, object{{"stable", c.Stable}, {"period", c.Period}, {"lines", c.Lines}})
	}
	nullclines := object{{p.Names[0], p.Nullclines[0]}}
	if p.Rate == nil {
		nullclines.set(p.Names[1], p.Nullclines[1])
	}
	s.report("axes", p.Names[:len(nullclines)])
	s.report("nullclines", nullclines)
	s.report("equilibria", s.equilibria(p.Equilibria))
	s.report("manifolds", object{{"stable", p.Stable}, {"unstable", p.Unstable}})
	s.report("cycles", cycles)
	if p.Thresholds != nil {
		s.report("thresholds", p.Thresholds)
		s.report("resets", p.Resets)
	}
	draw := figure.Portrait
	if basins {
		b, err := s.flow.Basins(s.ctx, s.plane.Grid(defaultGrid))
		if err != nil {
			return err
		}
		draw = func(p *phase.Portrait) *figure.Panel { return figure.PortraitOver(b, p) }
	}
	s.picture("phase", func() *figure.Figure {
		panel := draw(p)
		panel.Title = strings.Join(notes, "; ")
		if p.Rate != nil {
			return figure.New(s.title(), panel)
		}
		return figure.Tall(s.title(), panel)
	})
	return s.portraitTable(p)
}

// portraitTable writes every line of a portrait, a point to a row.
func (s *space) portraitTable(p *phase.Portrait) error {
	names := p.Names
	if p.Rate != nil {
		names[1] = "d" + names[0] + "/dt"
	}
	t, number := s.newTable("phase.csv", names[:], []string{"line", "what"}), 0.0
	add := func(what string, lines ...phase.Line) {
		for _, line := range lines {
			for _, at := range line {
				t.add([]float64{at[0], at[1], number}, what)
			}
			number++
		}
	}
	if p.Rate != nil {
		add("rate", p.Rate)
	} else {
		add("nullcline of "+names[0], p.Nullclines[0]...)
		add("nullcline of "+names[1], p.Nullclines[1]...)
		add("stable manifold", p.Stable...)
		add("unstable manifold", p.Unstable...)
		add("streamline", p.Streamlines...)
	}
	add("threshold", p.Thresholds...)
	add("reset", p.Resets...)
	for _, e := range p.Equilibria {
		add(e.Describe(), phase.Line{p.Place(e.State)})
	}
	for _, c := range p.Cycles {
		add(c.Describe(), c.Lines...)
	}
	for _, c := range p.Energy {
		add(fmt.Sprintf("energy %.9g", c.Level), c.Lines...)
	}
	return t.commit()
}

func (s *space) tellOverview(notes []string) error {
	const runs = 24
	o, err := s.flow.Overview(s.ctx, runs)
	if err != nil {
		return err
	}
	lens, err := s.drawOverview("phase", o, notes)
	if err != nil {
		return err
	}
	s.say("%s: %s reach %s", s.title(), count(len(o.Runs), "run"), count(len(o.Attractors), "attractor"))
	s.say("Shown: %s", lens.Note)
	s.tellRegion(s.flow.Region)
	s.tellDrive()
	for _, a := range o.Attractors[:min(len(o.Attractors), mostListed)] {
		s.say("  %s", s.describeAttractor(a))
	}
	s.tellFates(o.Basins)
	s.report("view", "projection")
	s.report("axes", lens.Names)
	s.report("nullclines", object{})
	s.report("equilibria", s.equilibria(o.Equilibria))
	s.report("attractors", s.attractors(o.Attractors))
	paths, what := slices.Clone(o.Runs), slices.Repeat([]string{"run"}, len(o.Runs))
	for _, a := range o.Attractors {
		paths, what = append(paths, a.Orbit), append(what, a.Name)
	}
	return s.pathTable("phase.csv", lens, paths, what)
}
