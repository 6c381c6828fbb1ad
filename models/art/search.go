package art

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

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

// String says which pattern was shown, and what became of it.
func (s *Search) String() string {
	return fmt.Sprintf("the search for %s (resets: %d, category: %d)", s.Name, s.Resets, s.Category)
}

// Layers returns F1 and F2 with a column for each of the times, up to when resonance is complete.
func (s *Search) Layers() (times []float64, f1, f2 mat.Matrix) {
	const complete = 0.995
	count := len(s.T)
	for count > 2 && s.Resonance[count-2] > complete {
		count--
	}
	layer := func(activity [][]float64) mat.Matrix {
		return mat.NewDense(count, len(activity[0]), slices.Concat(activity[:count]...)).T()
	}
	return s.T[:count], layer(s.F1), layer(s.F2)
}

// Signals returns the fields of those names.
func (s *Search) Signals() (match, vigilance, mismatch, reset, resonance []float64) {
	return s.Match, s.Vigilance, s.Mismatch, s.Reset, s.Resonance
}

// Rejected returns the nodes of F2 that were reset, and when the flip-flop of each was set.
func (s *Search) Rejected() (times, nodes []float64) {
	for node := range s.Latched[0] {
		if i := slices.IndexFunc(s.Latched, func(z []float64) bool { return z[node] > latched }); i >= 0 {
			times, nodes = append(times, s.T[i]), append(nodes, float64(node))
		}
	}
	return times, nodes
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
	const withoutReset, samples = 110, 1000 // the time in which resonance is then complete
	duration := min(o.on-1, withoutReset+each*float64(s.Resets))
	_, err = ode.Solve(ctx, o.system, &ode.Options{
		Settings: ode.Settings{Solver: o.settings.Solver, Start: start, End: start + max(duration, o.on/1e6)},
		From:     ode.Start{State: o.watchedStart}, Extra: []*expr.Node{signals}, Every: max(duration, 1) / samples,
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
