package explore

import (
	"context"
	"errors"

	"github.com/dynsim/dynsim/ode"
)

// A tracer turns the callbacks of a run into its curve and its samples.
type tracer struct {
	ctx     context.Context
	curve   *curve
	samples samples
	smooth  bool
	// bounds holds the range of each axis from beyond which the run is not expected back.
	bounds [2][2]float64

	began bool
	t     float64 // of the last step
	end   point
}

func (tr *tracer) sample(row *ode.Row) point {
	p := tr.curve.place(row.State)
	s := sample{t: row.T, at: p.at}
	if energy := row.Extra(); len(energy) > 0 {
		s.energy = energy[0]
	}
	tr.samples.add(s)
	return p
}

func (tr *tracer) row(row *ode.Row) error {
	tr.sample(row)
	return nil
}

func (tr *tracer) step(row *ode.Row) error {
	t, end := row.T, tr.sample(row)
	switch {
	case tr.began && t == tr.t:
		tr.curve.jumpTo(end)
	case tr.began && tr.smooth:
		tr.bisect(row, tr.t, t, tr.end, end, 0)
	default:
		tr.curve.lineTo(end)
	}
	tr.began, tr.t, tr.end = true, t, end
	for k, bounds := range tr.bounds {
		if end.at[k] < bounds[0] || end.at[k] > bounds[1] {
			return errors.New("it went far out of the window")
		}
	}
	return tr.ctx.Err()
}

// bisect draws a part of a step in lines so short that they look like a curve.
func (tr *tracer) bisect(row *ode.Row, from, to float64, a, b point, depth int) {
	const deepest = 24 // by then the line is at a seam of an angle, or the window is too small for the solver's accuracy
	if !a.near(b) && depth < deepest && tr.ctx.Err() == nil {
		half := from + (to-from)/2
		middle := tr.sample(row.Within(half))
		tr.bisect(row, from, half, a, middle, depth+1)
		tr.bisect(row, half, to, middle, b, depth+1)
		return
	}
	tr.curve.lineTo(b)
}
