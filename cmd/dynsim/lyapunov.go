package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/lyapunov"
	"github.com/dynsim/dynsim/model"
)

func lyapunovCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "lyapunov MODEL",
		Short: "Prove global stability, that the energy never rises, and regions of attraction",
		Example: `  dynsim lyapunov two-neurons.yaml
  dynsim lyapunov reversed-van-der-pol.yaml   # with no energy, the regions come from a quadratic`,
	}
	var settings lyapunov.Settings
	command.Flags().Var((*natural)(&settings.Boxes), "boxes", "the most boxes in any one search (default: under a second's worth)")
	command.Flags().Var((*natural)(&settings.MaxRegions), "regions", "the most regions of attraction to prove (default: all if that takes under a minute, and otherwise a few)")
	command.Flags().BoolVar(&settings.NoRegions, "no-regions", false, "skip the regions of attraction")
	return modelCommand(command, func(j *job) error {
		settings.Progress = j.progress("regions")
		a, err := lyapunov.Analyze(j.ctx, j.system, &settings)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(j.system.Events, func(e model.Event) bool { return e.Stop }) {
			j.warn("these results are about the flow alone; an event may stop a run before it nears an equilibrium")
		}
		j.tellDescent(a.Energy)
		if !a.Global.Proven {
			j.tellRegion(a.Region)
		} else if ranges := j.nameRegion(a.Region); j.system.Energy != nil && a.Region.Source == equilibrium.Chosen {
			j.warn("the model has no full region, so the energy is checked only for %s", ranges)
		}
		j.tellTheorems(a.Theorems)
		j.tellGlobal(a.Global)
		j.tellDefiniteness(a)
		j.tellAttractions(a, settings.NoRegions)
		j.tellMemories(a)
		if j.system.Size() == 2 && a.Equilibria != nil && !j.flags.noPlots {
			const samples = 401 // along each side, about one to a few pixels
			survey, err := a.Survey(j.system, samples)
			if err != nil {
				return err
			}
			j.picture("lyapunov", func() *figure.Figure {
				return figure.New(j.title(), figure.Lyapunov(j.system.Label(0), j.system.Label(1), a, survey))
			})
		}
		if a.Energy != nil && a.Energy.Verdict == lyapunov.Violated {
			return exitStatus(statusEnergyRises)
		}
		return nil
	})
}

func (j *job) tellDescent(d *lyapunov.Descent) {
	for _, key := range []string{"decreases", "proven", "conserved", "counterexample"} {
		j.report(key, nil)
	}
	if len(j.system.Delays) > 0 {
		j.say("%s: with delays, only stability for all delays is tried; no energy is checked, as one of the present state proves nothing", j.title())
		return
	}
	if d == nil {
		j.say("%s: the model has no energy to check", j.title())
		return
	}
	j.report("decreases", d.Verdict != lyapunov.Violated)
	j.report("proven", d.Verdict == lyapunov.Proven)
	j.report("conserved", d.Conserved)
	j.report("reason", d.Reason)
	j.report("bound", d.Bound)
	switch c := d.Counterexample; {
	case c != nil:
		j.report("counterexample", object{{"state", j.state(c.State)}, {"rate", c.Rate}, {"proven", c.Proven}})
		j.say("%s: the energy RISES, at the rate %.6g, at %s (%s)", j.title(), c.Rate, j.describeState(c.State), d.Reason)
	case d.Conserved:
		j.say("%s: the energy is proven to be conserved (%s)", j.title(), d.Reason)
	case d.Verdict == lyapunov.Proven:
		j.say("%s: the energy is proven never to rise (%s)", j.title(), d.Reason)
	default:
		j.say("%s: no rise of the energy was found, but that is not proven (%s)", j.title(), d.Reason)
		if d.Bound > 0 && !math.IsInf(d.Bound, 0) {
			j.say("Its rate is proven to be at most %.2g", roundedUp(d.Bound))
		}
	}
}

func (j *job) tellTheorems(theorems []model.Theorem) {
	var objects []object
	for _, t := range theorems {
		if t.Holds() {
			j.say("By %s, %s:", t.Name, strings.TrimSpace(string(t.Conclusion)+" "+t.Scope))
		} else {
			j.say("The hypotheses of %s are not all met:", t.Name)
		}
		var hypotheses []object
		for _, h := range t.Hypotheses {
			hypotheses = append(hypotheses, object{{"claim", h.Claim}, {"holds", h.Holds}, {"detail", h.Detail}})
			line := "  yes  " + h.Claim
			if !h.Holds {
				line = "  NO   " + h.Claim
			}
			if h.Detail != "" {
				line += " (" + h.Detail + ")"
			}
			j.say("%s", line)
		}
		objects = append(objects, object{{"name", t.Name}, {"conclusion", t.Conclusion}, {"scope", t.Scope}, {"holds", t.Holds()}, {"hypotheses", hypotheses}})
	}
	j.report("theorems", objects)
}

func (j *job) tellDefiniteness(a *lyapunov.Analysis) {
	var objects []object
	counts := map[lyapunov.Answer]int{}
	for i, answer := range a.Definite {
		counts[answer]++
		objects = append(objects, object{{"equilibrium", j.state(a.Equilibria.Points[i].State)}, {"positive_definite", answer}})
	}
	j.report("definite", objects)
	if len(objects) == 0 {
		return
	}
	var parts []string
	for _, answer := range []lyapunov.Answer{lyapunov.Yes, lyapunov.No, lyapunov.Undecided} {
		if counts[answer] > 0 {
			parts = append(parts, fmt.Sprintf("%s for %d", answer, counts[answer]))
		}
	}
	j.say("Is the energy positive definite about each equilibrium? Of %s: %s", countEquilibria(a.Equilibria.Points), strings.Join(parts, ", "))
}
