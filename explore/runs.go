package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/lyapunov"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

const (
	runPoints    = 4000 // that a screen can tell apart
	chartRows    = 1500
	recallFrames = 200
	mostOverlaps = 6    // the colours of a chart
	farWidths    = 1000 // of the window, from where a run is not expected back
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
	sys, span, reach := v.system, v.Duration, float64(farWidths)
	if backward {
		sys, span, reach = sys.WithoutEvents().Derive(removeNoise), -span, 1 // nearly every run explodes when it goes backward
	}
	var line, xs, ys, energy numbers
	thin := &thinner{gap: v.Duration / runPoints, keep: func(row *ode.Row, reset bool) error {
		at := [2]float64{row.State[v.plane.X], row.State[v.plane.Y]}
		if reset {
			line = append(line, math.NaN(), math.NaN())
		}
		line, xs, ys, energy = append(line, at[:]...), append(xs, at[0]), append(ys, at[1]), append(energy, row.Extra()...)
		for k, i := range v.Axes {
			low := min(v.plane.Min[k], v.flow.Region.Min[i], from.State[i])
			high := max(v.plane.Max[k], v.flow.Region.Max[i], from.State[i])
			if max(at[k]-high, low-at[k]) > reach*(high-low) {
				return errors.New("it went far out of the window")
			}
		}
		return nil
	}}
	o := &ode.Options{From: from, OnStep: thin.step, OnRow: thin.row, Every: v.Duration / chartRows}
	r, err := solve(ctx, sys.During(sys.Start, sys.Start+span), o, charted, &energy)
	if err != nil {
		return nil, err
	}
	r.Times, r.Line = thin.times, line
	if names := v.names(); charted {
		states := []chart{{names[0], []series{{Values: xs}}}, {names[1], []series{{Values: ys}}}}
		r.Charts = append(states[:min(2, sys.Size())], r.Charts...)
	}
	return r, nil
}

// recall follows the cue of a memory.
func (v *view) recall(ctx context.Context) (*run, error) {
	var times, energy numbers
	var frames []byte
	sys, overlaps := v.system, make([]numbers, v.memory.Patterns.RawMatrix().Rows)
	o := &ode.Options{From: ode.Start{State: v.Cue}, Every: v.Duration / recallFrames, Extra: []*expr.Node{sys.Lookup("overlap")}}
	o.OnRow = func(row *ode.Row) error {
		for _, x := range row.State {
			frames = append(frames, byte(128+127*min(max(x, -1), 1)))
		}
		for k := range overlaps {
			overlaps[k] = append(overlaps[k], row.Extra()[k])
		}
		times, energy = append(times, row.T), append(energy, row.Extra()[len(overlaps):]...)
		return nil
	}
	r, err := solve(ctx, sys.During(sys.Start, sys.Start+v.Duration), o, true, &energy)
	if err != nil {
		return nil, err
	}
	match, c := v.memory.Match(r.final), chart{Title: "overlap with each pattern"}
	for k, values := range overlaps {
		if k < mostOverlaps || k == match.Nearest {
			c.Series = append(c.Series, series{strconv.Itoa(k), values})
		}
	}
	r.Times, r.Frames, r.Charts = times, frames, append(r.Charts, c)
	r.Note = cmp.Or(r.Note, "Recall: "+match.String())
	return r, nil
}

// solve makes a run, and words its end. With charted, any energy is the last extra value, which the callbacks gather.
func solve(ctx context.Context, sys *model.System, o *ode.Options, charted bool, energy *numbers) (*run, error) {
	var watch *lyapunov.Watch
	if onStep := o.OnStep; charted && sys.Energy != nil {
		solver, err := ode.Resolve(sys)
		if err == nil {
			watch, err = lyapunov.NewWatch(sys, &lyapunov.WatchSettings{Rtol: solver.Rtol, Atol: solver.Atol})
		}
		if err != nil {
			return nil, err
		}
		o.Extra, o.OnStep = append(o.Extra, sys.Energy), func(row *ode.Row) error {
			if watch.Step(row.T, row.State); onStep == nil {
				return nil
			}
			return onStep(row)
		}
	}
	result, err := ode.Solve(ctx, sys, o)
	if result == nil || errors.Is(err, context.Canceled) {
		return nil, err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("it takes too long")
	}
	r := &run{final: result.Final, Note: strings.Join(result.Warnings, "; ")}
	if err != nil {
		r.Note = fmt.Sprintf("The run ends at t = %s: %v", brief(result.T), err)
	}
	if watch != nil {
		r.Charts = []chart{{"energy", []series{{Values: *energy}}}}
		if sys.End > sys.Start {
			r.Charts[0].Title += ": " + verdicts[watch.Course().Trend]
		}
	}
	return r, nil
}

// A thinner keeps the even rows of a run, which make long steps smooth, the steps that are a gap apart, which catch
// spikes, and both sides of each reset.
type thinner struct {
	gap    float64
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
	if len(t.times) == 4*runPoints {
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

func removeNoise(sys *model.System) {
	if sys.Noisy() {
		sys.Solver = model.Solver{}
	}
	for i := range sys.States {
		sys.States[i].Noise = nil
	}
}
