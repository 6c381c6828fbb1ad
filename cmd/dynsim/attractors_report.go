package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/phase"
)

func (j *job) describeAttractor(a phase.Attractor) string {
	switch a.Kind {
	case phase.LimitCycle:
		text := fmt.Sprintf("%s: period %.9g", a.Name, a.Period)
		if a.Locking != nil {
			text += fmt.Sprintf(", locked %d:%d", a.Locking.Responses, a.Locking.Periods)
		}
		if a.Floquet != nil {
			text += ", Floquet multipliers " + describeEigenvalues(rounded(a.Floquet))
		}
		return text
	case phase.Chaotic:
		return fmt.Sprintf("%s: largest Lyapunov exponent %.2g; no run left it in a time of %.2g in all", a.Name, a.Exponent, a.Held)
	case phase.Torus:
		return fmt.Sprintf("%s: largest Lyapunov exponent %.2g", a.Name, a.Exponent)
	case phase.Continuum:
		return fmt.Sprintf("%s: one is %s", a.Name, j.describeState(a.State))
	}
	if match := a.Recall; match != nil {
		return fmt.Sprintf("%s: overlap %.3g with pattern %d, %s wrong", a.Name, match.Overlaps[match.Nearest], match.Nearest, count(match.Wrong, "neuron"))
	}
	return fmt.Sprintf("%s: %s at %s", a.Name, strings.TrimSuffix(a.Equilibrium.Describe(), " unknown"), j.describeState(a.State))
}

func namesOf(b *phase.Basins) (names []string) {
	for _, a := range b.Attractors {
		names = append(names, a.Name)
	}
	return names
}

// rounded drops the digits of multipliers that may be errors.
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
			{"period", ifKnown(a.Period, a.Kind == phase.LimitCycle)}, {"floquet", a.Floquet},
		}
		switch a.Kind {
		case phase.LimitCycle:
		case phase.Chaotic:
			o.set("exponent", a.Exponent)
			o.set("held", a.Held)
		case phase.Torus:
			o.set("exponent", a.Exponent)
		default:
			o.set("eigenvalues", a.Equilibrium.Eigenvalues)
		}
		if a.Locking != nil {
			o.set("locking", []int{a.Locking.Responses, a.Locking.Periods})
		}
		if a.Recall != nil {
			o.set("overlaps", a.Recall.Overlaps)
		}
		objects[i] = o
	}
	return objects
}

func (j *job) tellBasins(b *phase.Basins) {
	listed := slices.Clone(b.Attractors)
	if len(listed) > mostListed {
		slices.SortStableFunc(listed, func(a, b phase.Attractor) int { return cmp.Compare(b.Fraction, a.Fraction) })
	}
	j.sayEach(abridged(listed, mostListed, "and %d more with smaller basins", func(a phase.Attractor) string {
		return fmt.Sprintf("%6.2f%% ± %.2f  %s", 100*a.Fraction, 100*a.Error, j.describeAttractor(a))
	}))
	tellShare := func(fate string, share float64) {
		j.report(fate, share)
		if share > 0 {
			j.say("  %6.2f%%         %s", 100*share, fate)
		}
	}
	tellShare("diverged", b.Diverged)
	tellShare("undecided", b.Undecided)
	j.tellFates(b)
	j.report("attractors", j.attractors(b.Attractors))
	j.report("starts", len(b.Labels))
}

func (s *space) tellDrive() {
	if period := s.flow.Drive(); period > 0 {
		s.say("Drive: period %.9g; states are those at its whole periods from t = %g", period, s.system.Start)
		s.report("drive", period)
	}
}

// tellFates tells of those that are no attractors.
func (j *job) tellFates(b *phase.Basins) {
	transients := []object{}
	for _, set := range b.Transients {
		j.say("Transient chaos, which is no attractor: runs leave it after a mean time of about %.1g (%s seen)", set.Lifetime, count(set.Escapes, "escape"))
		transients = append(transients, object{{"state", j.state(set.State)}, {"exponent", set.Exponent}, {"lifetime", set.Lifetime}, {"escapes", set.Escapes}})
	}
	j.report("transients", transients)
	if b.Undecided > 0 {
		j.warn("%.3g%% of the starts are undecided: %s", 100*b.Undecided, strings.Join(b.Doubts, "; "))
	}
	if len(b.Drifting) > 0 {
		j.warn("%s drifts away at a steady pace, which counts as diverging; if it is an angle, give its period under angles", j.system.Label(b.Drifting[0]))
	}
}
