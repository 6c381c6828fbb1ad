package art

import (
	"context"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode"
)

// A Search is one presentation in time. Each list has an entry for each of the times T.
type Search struct {
	// Name says which pattern is shown.
	Name string
	Response
	// T counts from the start of the presentation.
	T []float64
	// F1 and F2 are the activities x and y, and Latched holds the flip-flops z.
	F1, F2, Latched [][]float64
	// Match is |x| / |I|. While it is below Vigilance, Mismatch drives the orienting node, Reset.
	Match, Vigilance, Mismatch, Reset, Resonance []float64
}

// Search replays the presentation that the parameter watch names, or else the first with
// the most resets. It returns nil if the run did not get that far, or F2 is distributed.
func (o *Observer) Search(ctx context.Context) (*Search, error) {
	task := o.result.Task
	if o.watchedStart == nil || task.F2 == Distributed {
		return nil, nil
	}
	vigilance := "vigilance"
	if task.Map {
		vigilance = "rho"
	}
	signals, err := o.system.Expression("[sum(x)/max(sum(I), delta), " + vigilance + ", M, r, q]")
	if err != nil {
		return nil, err
	}
	s := &Search{Name: task.name(o.watched), Response: o.result.Responses[o.watched]}
	start, each := float64(o.watched)*o.period, 4*task.number("tau_r") // about what a reset takes
	if task.Map {
		each += 3 * task.number("tau_q")
	}
	duration := min(o.on-1, 110+each*float64(s.Resets))
	_, err = ode.Solve(ctx, o.system, &ode.Options{
		Settings: ode.Settings{Solver: o.settings.Solver, Start: start, End: start + max(duration, o.on/1e6)},
		From:     ode.Start{State: o.watchedStart}, Extra: []*expr.Node{signals}, Every: max(duration, 1) / 1000,
		OnRow: func(row *ode.Row) error {
			s.T = append(s.T, row.T-start)
			s.F1 = append(s.F1, slices.Clone(o.part(row.State, "x")))
			s.F2 = append(s.F2, slices.Clone(o.part(row.State, "y")))
			s.Latched = append(s.Latched, slices.Clone(o.part(row.State, "z")))
			values := row.Extra()
			for i, signal := range []*[]float64{&s.Match, &s.Vigilance, &s.Mismatch, &s.Reset, &s.Resonance} {
				*signal = append(*signal, values[i])
			}
			return nil
		},
	})
	return s, err
}
