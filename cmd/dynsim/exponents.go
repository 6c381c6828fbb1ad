package main

import (
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/lyapunov"
)

func exponentsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "exponents MODEL",
		Short: "Measure the Lyapunov exponents and the Kaplan-Yorke dimension",
		Example: `  dynsim exponents lorenz.yaml                        # runs until they settle
  dynsim exponents network.yaml --count 1 --time 5000`,
	}
	var settings lyapunov.ExponentSettings
	command.Flags().Var((*natural)(&settings.Count), "count", "how many exponents, from the largest (default: all for up to 32 states, and otherwise 6)")
	command.Flags().Var((*positive)(&settings.Transient), "transient", "the time at the start to leave out (default: a tenth of the run)")
	return modelCommand(command, func(j *job) error {
		if command.Flags().Changed("time") {
			settings.Time = j.system.End - j.system.Start
		}
		settings.Progress = j.progress("exponents")
		s, err := lyapunov.Exponents(j.ctx, j.system, &settings)
		if err != nil {
			return err
		}
		j.warnAll(s.Warnings)
		return j.tellSpectrum(s)
	})
}

func (j *job) tellSpectrum(s *lyapunov.Spectrum) error {
	j.say("%s: Lyapunov exponents over a time of %.6g, less a transient of %.6g", j.title(), s.Time, s.Transient)
	if s.AtRest {
		j.say("The run came to rest, so they are the real parts of the eigenvalues there")
	}
	columns := []string{"t"}
	for k, exponent := range s.Exponents {
		const finest = 1e-11
		digits := max(0, 1-int(math.Floor(math.Log10(max(s.Errors[k], finest))))) // that show two of the error
		if math.IsInf(exponent, -1) {
			j.say("  -infinity, as a reset wipes out this direction")
		} else {
			j.say("  % .*f ± %.*f", digits, exponent, digits, s.Errors[k])
		}
		columns = append(columns, fmt.Sprintf("exponent %d", k+1))
	}
	if math.IsNaN(s.Dimension) {
		j.say("The Kaplan-Yorke dimension is at least %d; a larger --count would find it", len(s.Exponents))
	} else {
		j.say("Kaplan-Yorke dimension: %.4g", s.Dimension)
	}
	for _, f := range (object{{"exponents", s.Exponents}, {"errors", s.Errors}, {"dimension", s.Dimension}, {"time", s.Time}, {"transient", s.Transient}}) {
		j.report(f.key, f.value)
	}
	j.picture("exponents", func() *figure.Figure { return figure.Convergence(j.title(), s) })
	return j.columnTable("exponents.csv", columns, append([][]float64{s.Times}, s.History...)...)
}
