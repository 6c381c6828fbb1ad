package explore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/lyapunov"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// A start is a click in the plane.
type start struct {
	At       [2]float64
	Backward bool
}

// A run is one of the whole model, with its noise, events and input, thinned to what a screen can show.
type run struct {
	Times numbers `json:"times"`
	// Line is its path in the plane, with NaN at a reset.
	Line numbers `json:"line"`
	// Charts and Frames belong to the last run. A frame is the state of a memory, from 0 for -1 to 255 for 1.
	Charts []chart `json:"charts"`
	Frames []byte  `json:"frames"`
	Note   string  `json:"note"`

	final []float64
}

type chart struct {
	Title  string   `json:"title"`
	Series []series `json:"series"`
}

type series struct {
	Name   string  `json:"name"`
	Values numbers `json:"values"`
}

var (
	errFar  = errors.New("it went far out of the window")
	errLong = errors.New("it has too many events to show")
)

func (v *view) runs(ctx context.Context) ([]*run, error) {
	if v.recalling() {
		r, err := v.recall(ctx)
		return []*run{r}, err
	}
	runs := make([]*run, len(v.Starts))
	for i, s := range v.Starts {
		x := slices.Clone(v.plane.Through)
		x[v.plane.Y] = s.At[1]
		x[v.plane.X] = s.At[0]
		var err error
		if runs[i], err = v.trace(ctx, ode.Start{State: x, Run: i}, s.Backward, i == len(runs)-1); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

// trace follows a click, and with charted also its energy.
func (v *view) trace(ctx context.Context, from ode.Start, backward, charted bool) (*run, error) {
	var xs, ys numbers
	r, err := v.follow(ctx, from, backward, charted, 4000, func(r *run, row *ode.Row, reset bool) error {
		at := [2]float64{row.State[v.plane.X], row.State[v.plane.Y]}
		if reset {
			r.Line = append(r.Line, math.NaN(), math.NaN())
		}
		r.Line, xs, ys = append(r.Line, at[0], at[1]), append(xs, at[0]), append(ys, at[1])
		reach := map[bool]float64{false: 1000, true: 1}[backward] // nearly every run explodes when it goes backward
		for k, i := range v.Axes {
			low := min(v.plane.Min[k], v.flow.Region.Min[i], from.State[i])
			high := max(v.plane.Max[k], v.flow.Region.Max[i], from.State[i])
			if max(at[k]-high, low-at[k]) > reach*(high-low) {
				return errFar
			}
		}
		return nil
	})
	if names := v.names(); err == nil && charted {
		states := []chart{{names[0], []series{{Values: xs}}}, {names[1], []series{{Values: ys}}}}
		r.Charts = append(states[:min(2, v.system.Size())], r.Charts...)
	}
	return r, err
}

// recall follows the cue of a memory.
func (v *view) recall(ctx context.Context) (*run, error) {
	const mostOverlaps = 6
	var overlaps [][]float64
	r, err := v.follow(ctx, ode.Start{State: v.Cue}, false, true, 200, func(r *run, row *ode.Row, _ bool) error {
		for _, x := range row.State {
			r.Frames = append(r.Frames, byte(128+127*min(max(x, -1), 1)))
		}
		overlaps = append(overlaps, slices.Clone(row.Extra()[1:]))
		return nil
	}, v.system.Lookup("overlap"))
	if err != nil {
		return nil, err
	}
	match, c := v.memory.Match(r.final), chart{Title: "overlap with each pattern"}
	for k := range match.Overlaps {
		if k < mostOverlaps || k == match.Nearest {
			s := series{Name: strconv.Itoa(k)}
			for _, row := range overlaps {
				s.Values = append(s.Values, row[k])
			}
			c.Series = append(c.Series, s)
		}
	}
	if r.Charts = append(r.Charts, c); r.Note == "" {
		r.Note = "Recall: " + match.String()
	}
	return r, nil
}

// follow makes a run, and shows keep about so many of its states, and both sides of each reset. A row's extra values
// are the energy and then those of more.
func (v *view) follow(ctx context.Context, from ode.Start, backward, charted bool, points float64,
	keep func(r *run, row *ode.Row, reset bool) error, more ...*expr.Node) (*run, error) {
	sys, span := v.system, v.Duration
	if backward {
		sys, span = reversible(sys), -span
	}
	r, energy, lastStep := &run{}, numbers{}, math.NaN()
	o := &ode.Options{Settings: ode.Settings{Start: sys.Start, End: sys.Start + span}, From: from, Every: v.Duration / min(points, 500)}
	o.Extra = append([]*expr.Node{expr.Number(0)}, more...)
	var watch *lyapunov.Watch
	if charted = charted && sys.Energy != nil; charted {
		o.Extra[0] = sys.Energy
		solver, err := ode.Resolve(sys)
		if err == nil {
			watch, err = lyapunov.NewWatch(sys, &lyapunov.WatchSettings{Rtol: solver.Rtol, Atol: solver.Atol})
		}
		if err != nil {
			return nil, err
		}
	}
	record := func(row *ode.Row, reset bool) error {
		if r.Times = append(r.Times, row.T); charted {
			energy = append(energy, row.Extra()[0])
		}
		if len(r.Times) > 4*int(points) {
			return errors.Join(keep(r, row, reset), errLong)
		}
		return keep(r, row, reset)
	}
	o.OnRow = func(row *ode.Row) error {
		if len(r.Times) > 0 && row.T == r.Times[len(r.Times)-1] {
			return nil
		}
		return record(row, false)
	}
	var before ode.Row
	o.OnStep = func(row *ode.Row) error {
		if charted {
			watch.Step(row.T, row.State)
		}
		reset := row.T == lastStep && !slices.Equal(row.State, before.State)
		if reset && row.T != r.Times[len(r.Times)-1] {
			if err := record(&before, false); err != nil {
				return err
			}
		}
		state := append(before.State[:0], row.State...)
		before, lastStep = *row, row.T
		before.State = state
		if reset || len(r.Times) == 0 || math.Abs(row.T-r.Times[len(r.Times)-1]) >= v.Duration/points {
			return record(row, reset)
		}
		return nil
	}
	result, err := ode.Solve(ctx, sys, o)
	if result == nil || errors.Is(err, context.Canceled) {
		return nil, err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("it takes too long")
	}
	if r.final = result.Final; err != nil {
		r.Note = fmt.Sprintf("The run ends at t = %s: %v", brief(result.T), err)
	} else if len(result.Warnings) > 0 {
		r.Note = result.Warnings[0]
	}
	if charted {
		title := "energy"
		if !backward {
			title += ": " + verdicts[watch.Course().Trend]
		}
		r.Charts = []chart{{title, []series{{Values: energy}}}}
	}
	return r, nil
}

var verdicts = map[lyapunov.Trend]string{
	lyapunov.Falls: "it never rises", lyapunov.Jitters: "only the noise raises it", lyapunov.Rises: "it rises, so it is no Lyapunov function",
	lyapunov.StepTooLarge: "it rises, as the solver's step is too large", lyapunov.Undefined: "it is not always a number",
}

// reversible returns the system without noise and events, which cannot be undone.
func reversible(sys *model.System) *model.System {
	plain := *sys
	plain.States, plain.Events = slices.Clone(sys.States), nil
	for i := range plain.States {
		plain.States[i].Noise = nil
	}
	if sys.Noisy() {
		plain.Solver = model.Solver{}
	}
	return &plain
}
