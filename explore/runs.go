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
	reach := 1000.0
	if backward {
		reach = 1 // nearly every run explodes when it goes backward
	}
	var xs, ys numbers
	r, err := v.follow(ctx, from, backward, charted, 4000, func(r *run, row *ode.Row, reset bool) error {
		at := [2]float64{row.State[v.plane.X], row.State[v.plane.Y]}
		if reset {
			r.Line = append(r.Line, math.NaN(), math.NaN())
		}
		r.Line, xs, ys = append(r.Line, at[0], at[1]), append(xs, at[0]), append(ys, at[1])
		for k, i := range v.Axes {
			low := min(v.plane.Min[k], v.flow.Region.Min[i], from.State[i])
			high := max(v.plane.Max[k], v.flow.Region.Max[i], from.State[i])
			if max(at[k]-high, low-at[k]) > reach*(high-low) {
				return errors.New("it went far out of the window")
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
	r.Charts = append(r.Charts, c)
	if r.Note == "" {
		r.Note = "Recall: " + match.String()
	}
	return r, nil
}

// follow makes a run, and shows keep about so many of its states. A row's extra values are the energy, or 0, and then
// those of more.
func (v *view) follow(ctx context.Context, from ode.Start, backward, charted bool, points int,
	keep func(r *run, row *ode.Row, reset bool) error, more ...*expr.Node) (*run, error) {
	sys, span := v.system, v.Duration
	if backward {
		sys, span = reversible(sys), -span
	}
	r, energy := &run{}, numbers{}
	charted = charted && sys.Energy != nil
	thin := &thinner{gap: v.Duration / float64(points), most: 4 * points, keep: func(row *ode.Row, reset bool) error {
		if charted {
			energy = append(energy, row.Extra()[0])
		}
		return keep(r, row, reset)
	}}
	o := &ode.Options{
		Settings: ode.Settings{Start: sys.Start, End: sys.Start + span}, From: from, Extra: append([]*expr.Node{expr.Number(0)}, more...),
		OnStep: thin.step, OnRow: thin.row, Every: v.Duration / float64(min(points, 1500)),
	}
	var watch *lyapunov.Watch
	if charted {
		solver, err := ode.Resolve(sys)
		if err == nil {
			watch, err = lyapunov.NewWatch(sys, &lyapunov.WatchSettings{Rtol: solver.Rtol, Atol: solver.Atol})
		}
		if err != nil {
			return nil, err
		}
		o.Extra[0], o.OnStep = sys.Energy, func(row *ode.Row) error {
			watch.Step(row.T, row.State)
			return thin.step(row)
		}
	}
	result, err := ode.Solve(ctx, sys, o)
	if result == nil || errors.Is(err, context.Canceled) {
		return nil, err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("it takes too long")
	}
	if r.Times, r.final = thin.times, result.Final; err != nil {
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

// A thinner keeps the even rows of a run, which make long steps smooth, the steps that are a gap apart, which catch
// spikes, and both sides of each reset.
type thinner struct {
	gap    float64
	most   int
	keep   func(row *ode.Row, reset bool) error
	times  numbers
	before ode.Row   // the last step
	state  []float64 // its own copy
}

func (t *thinner) since(row *ode.Row) float64 {
	if len(t.times) == 0 {
		return math.Inf(1)
	}
	return math.Abs(row.T - t.times[len(t.times)-1])
}

func (t *thinner) add(row *ode.Row, reset bool) error {
	if len(t.times) == t.most {
		return errors.New("it has too many events to show")
	}
	t.times = append(t.times, row.T)
	return t.keep(row, reset)
}

func (t *thinner) row(row *ode.Row) error {
	if t.since(row) == 0 {
		return nil
	}
	return t.add(row, false)
}

func (t *thinner) step(row *ode.Row) error {
	reset := t.before.State != nil && row.T == t.before.T && !slices.Equal(row.State, t.before.State)
	if reset {
		if err := t.row(&t.before); err != nil {
			return err
		}
	}
	t.state = append(t.state[:0], row.State...)
	t.before = *row
	t.before.State = t.state
	if reset || t.since(row) >= t.gap {
		return t.add(row, reset)
	}
	return nil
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
