package main

import (
	"math/cmplx"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/spf13/cobra"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/phase"
)

func prcCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "prc MODEL",
		Short: "Find the phase response of a cycle, and the phases at which coupled cells lock",
		Example: `  dynsim prc morris-lecar.yaml --set I=100
  dynsim prc morris-lecar.yaml --set I=100 --couple 'V=0.01*(V_pre - V)'    # a gap junction
  dynsim prc neuron.yaml --pulse v=0.02                                    # a kick at each spike of the other cell`,
	}
	flags := command.Flags()
	steady := flags.StringArray("couple", nil, "add to the rate of a state, as `STATE=FORMULA`, where x_pre is the other cell's x (repeatable)")
	pulsed := flags.StringArray("pulse", nil, "add to a state whenever the other cell passes phase 0, as `STATE=FORMULA` (repeatable)")
	show := flags.String("show", "", "the `ELEMENTS` of the state to draw, separated by commas (default: the first four)")
	return modelCommand(command, func(j *job) error {
		couplings, err := parseCouplings(*steady, *pulsed)
		if err != nil {
			return err
		}
		elements, err := j.shownElements(*show)
		if err != nil {
			return err
		}
		flow, err := phase.Compile(j.ctx, j.system)
		if err != nil {
			return err
		}
		response, err := flow.Response(j.ctx, j.system.Initial())
		if err != nil {
			return err
		}
		if len(couplings) == 0 {
			return j.tellResponse(response, elements)
		}
		interaction, err := response.Interaction(j.ctx, couplings...)
		if err != nil {
			return err
		}
		if err := j.tellResponse(response, elements); err != nil {
			return err
		}
		return j.tellInteraction(interaction)
	})
}

func parseCouplings(steady, pulsed []string) (couplings []phase.Coupling, err error) {
	for i, text := range slices.Concat(steady, pulsed) {
		state, formula, found := strings.Cut(text, "=")
		if !found {
			return nil, badInput("a coupling is written STATE=FORMULA, as in 'V=V_pre - V', and not %.60q", text)
		}
		couplings = append(couplings, phase.Coupling{State: strings.TrimSpace(state), Formula: formula, Pulse: i >= len(steady)})
	}
	return couplings, nil
}

func (j *job) shownElements(list string) (elements []int, err error) {
	if list == "" {
		return []int{0, 1, 2, 3}[:min(j.system.Size(), 4)], nil
	}
	for _, label := range splitAtCommas(list) {
		if elements = append(elements, j.element(label)); slices.Contains(elements, -1) {
			return nil, badInput("--show takes elements of the state, such as %s, and %.60q is none", j.system.Label(0), label)
		}
	}
	return elements, nil
}

func (j *job) tellResponse(r *phase.Response, elements []int) error {
	origin, labels := "the peak", j.labels()
	if r.AtReset {
		origin = "the reset"
	}
	j.say("%s: a cycle of period %.8g, whose phase 0 is %s", j.title(), r.Period, origin)
	if len(r.Floquet) > 1 {
		j.say("Its largest Floquet multiplier other than 1 has the modulus %.3g", cmplx.Abs(r.Floquet[1]))
	}
	j.say("The advance in time for a unit kick:")
	for _, i := range elements {
		z := mat.Col(nil, i, r.Advances)
		least, most := floats.MinIdx(z), floats.MaxIdx(z)
		shape := []string{"", "type I, ", "type II, "}[r.Type(i)]
		j.say("  %s: %sfrom %.4g at phase %.3f to %.4g at phase %.3f", labels[i], shape, z[least], r.Phases[least], z[most], r.Phases[most])
	}
	j.report("period", r.Period)
	j.report("phase", r.Phases)
	j.report("response", j.courses(r.Advances))
	j.report("cycle", j.courses(r.States))
	j.picture("prc", func() *figure.Figure { return figure.Response(j.title(), r, labels, elements...) })
	columns := append([]string{"phase"}, labels...)
	for _, label := range labels {
		columns = append(columns, "response of "+label)
	}
	return j.tableOf("prc.csv", columns, len(r.Phases), func(k int) []float64 {
		return slices.Concat(r.Phases[k:k+1], r.States.RawRowView(k), r.Advances.RawRowView(k))
	})
}

// courses returns rows of flat states as JSON: under the name of each state, a list with an entry for each row.
func (j *job) courses(rows *mat.Dense) (courses object) {
	count, first := rows.RawMatrix().Rows, 0
	for _, state := range j.system.States {
		size := state.Var.Shape.Size()
		values := mat.DenseCopyOf(rows.Slice(0, count, first, first+size)).RawMatrix().Data
		courses = append(courses, field{state.Name, expr.Array{Shape: append(expr.Shape{count}, state.Var.Shape...), Data: values}})
		first += size
	}
	return courses
}

func (j *job) tellInteraction(in *phase.Interaction) error {
	if len(in.Locks) == 0 {
		j.say("Two cells with this coupling keep any lag, as far as weak coupling tells")
	} else {
		j.say("Two cells that are weakly coupled like this lock at these lags:")
	}
	locks := []object{}
	for _, lock := range in.Locks {
		j.say("  %.4f of a cycle, %s, with a frequency that changes by %+.3g%%", lock.Lag, stabilityWords[lock.Stable], 100*lock.Speedup)
		locks = append(locks, object{{"lag", lock.Lag}, {"stable", lock.Stable}, {"speedup", lock.Speedup}})
	}
	j.report("interaction", object{{"lag", in.Lags}, {"h", in.H}, {"drift", in.Drift}})
	j.report("locks", locks)
	j.picture("interaction", func() *figure.Figure { return figure.Interaction(j.title(), in) })
	return j.columnTable("interaction.csv", []string{"lag", "h", "drift"}, in.Lags, in.H, in.Drift)
}
