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

// A run is one of the whole model, with its noise, events and input, thinned to what a screen can show.
type run struct {
	// Line and Jumps are its picture in the plane, and the resets in that.
	Line     numbers `json:"line"`
	Jumps    numbers `json:"jumps"`
	Backward bool    `json:"backward"`
	// The rest belongs to the last run. Path holds x and y at the Times. A frame is the activity of a memory at one of
	// them, from 1 for -1 to 255 for 1.
	Times  numbers    `json:"times"`
	Path   [2]numbers `json:"path"`
	Charts []chart    `json:"charts"`
	Frames []byte     `json:"frames"`
	Note   string     `json:"note"`

	final  []float64
	failed bool
	// energyTitle is empty unless the last extra value of each row was the energy.
	energyTitle string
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
		last := i == len(runs)-1
		r, err := v.trace(ctx, s, i, last)
		if err != nil {
			return nil, err
		}
		if !last {
			r.Times, r.Path = nil, [2]numbers{}
		}
		runs[i] = r
	}
	return runs, nil
}

// trace follows a start, with the noise of the run of that number.
func (v *view) trace(ctx context.Context, s start, number int, charted bool) (*run, error) {
	const farWidths = 1000
	sys, span, reach := v.system, cmp.Or(s.Duration, v.Duration), float64(farWidths)
	from := ode.Start{Run: number, State: v.stateAt(s.At)}
	if len(s.At) > 0 && len(sys.Delays) > 0 {
		sys = sys.Derive(removeHistory)
	}
	if s.Backward {
		if len(sys.Delays) > 0 {
			return &run{Note: "A model with delays cannot run backward."}, nil
		}
		sys, span, reach = noiseless(sys.WithoutEvents()), -span, 1 // nearly every run explodes when it goes backward
	}
	tr := &tracer{ctx: ctx, curve: newCurve(v.plane, v.angles), samples: samples{start: sys.Start, span: span}, smooth: !sys.Noisy()}
	origin := v.plane.Place(from.State)
	for k, i := range []int{v.plane.X, v.plane.Y} {
		low, high := min(v.plane.Min[k], v.flow.Region.Min[i], origin[k]), max(v.plane.Max[k], v.flow.Region.Max[i], origin[k])
		room := max(reach*(high-low), tr.curve.wraps[k])
		tr.bounds[k] = [2]float64{low - room, high + room}
	}
	o := &ode.Options{From: from, OnStep: tr.step, LooksWithin: true, OnRow: tr.row, Every: math.Abs(span) / chartColumns}
	r, err := solve(ctx, sys, span, o, charted)
	if err != nil {
		return nil, err
	}
	r.Line, r.Jumps, r.Backward = slices.Clip(tr.curve.line), tr.curve.jumps, s.Backward
	var energy numbers
	for _, kept := range tr.samples.kept() {
		r.Times, energy = append(r.Times, kept.t), append(energy, kept.energy)
		r.Path[0], r.Path[1] = append(r.Path[0], kept.at[0]), append(r.Path[1], kept.at[1])
	}
	if charted {
		for k, name := range v.Axes[:min(2, sys.Size())] {
			r.Charts = append(r.Charts, chart{sys.Caption(name), []series{{Values: r.Path[k]}}})
		}
		r.chartEnergy(energy)
	}
	return r, nil
}

// stateAt returns the initial state with other values of some elements. A view that is held takes only its axes.
func (v *view) stateAt(values map[string]float64) []float64 {
	x := slices.Clone(v.plane.Through)
	for i, name := range v.elements {
		if value, given := values[name]; given && (!v.Hold || slices.Contains(v.Axes[:], name)) {
			x[i] = value
		}
	}
	return x
}

func removeHistory(sys *model.System) {
	for i := range sys.States {
		sys.States[i].History = nil
	}
}

// recall follows the cue of a memory.
func (v *view) recall(ctx context.Context) (*run, error) {
	const frameCount, mostOverlaps = 200, 6 // a chart has so many colours, and one for the nearest pattern
	var times, energy numbers
	var frames []byte
	sys, overlaps := v.whole, make([]numbers, v.memory.Patterns.RawMatrix().Rows)
	o := &ode.Options{From: ode.Start{State: v.Cue}, Every: v.Duration / frameCount, Extra: []*expr.Node{v.memory.Activity(), sys.Lookup("overlap")}}
	o.OnRow = func(row *ode.Row) error {
		activity, rest := row.Extra()[:len(row.State)], row.Extra()[len(row.State):]
		for _, y := range activity {
			frames = append(frames, byte(128+127*min(max(y, -1), 1)))
		}
		for k := range overlaps {
			overlaps[k] = append(overlaps[k], rest[k])
		}
		times, energy = append(times, row.T), append(energy, rest[len(overlaps):]...)
		return nil
	}
	r, err := solve(ctx, sys, v.Duration, o, true)
	if err != nil {
		return nil, err
	}
	match, c := v.memory.Match(r.final), chart{Title: "overlap with each pattern"}
	for k, values := range overlaps {
		if k < mostOverlaps || k == match.Nearest {
			c.Series = append(c.Series, series{strconv.Itoa(k), values})
		}
	}
	r.chartEnergy(energy)
	r.Times, r.Frames, r.Charts = times, frames, append(r.Charts, c)
	r.Note = cmp.Or(r.Note, "Recall: "+match.String())
	return r, nil
}

func (r *run) chartEnergy(values numbers) {
	if r.energyTitle != "" {
		r.Charts = append(r.Charts, chart{r.energyTitle, []series{{Values: values}}})
	}
}

// solve makes a run over a span of time, and words its end.
func solve(ctx context.Context, sys *model.System, span float64, o *ode.Options, withEnergy bool) (*run, error) {
	o.Start, o.End = sys.Start, sys.Start+span
	energyTitle := func() string { return "" }
	if withEnergy && sys.Energy != nil {
		var err error
		if energyTitle, err = watchEnergy(sys, o); err != nil {
			return nil, err
		}
	}
	result, err := ode.Solve(ctx, sys, o)
	if result == nil || errors.Is(err, context.Canceled) {
		return nil, err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("it takes too long")
	}
	r := &run{final: result.Final, failed: err != nil, energyTitle: energyTitle(), Note: strings.Join(result.Warnings, "; ")}
	if r.failed {
		r.Note = fmt.Sprintf("The run ends at t = %s: %v", brief(result.T), err)
	}
	return r, nil
}

var verdicts = map[lyapunov.Trend]string{
	lyapunov.Falls: "it never rises", lyapunov.Jitters: "only the noise raises it", lyapunov.Rises: "it rises, so it is no Lyapunov function",
	lyapunov.StepTooLarge: "it rises, as the solver's step is too large", lyapunov.Undefined: "it is not always a number",
}

// watchEnergy adds the energy to the extra values of a run. Afterwards title says whether it fell, where that has a meaning.
func watchEnergy(sys *model.System, o *ode.Options) (title func() string, err error) {
	o.Extra = append(o.Extra, sys.Energy)
	if o.End < o.Start || len(sys.Delays) > 0 {
		return func() string { return "energy" }, nil
	}
	solver, err := ode.Resolve(sys)
	if err != nil {
		return nil, err
	}
	watch, err := lyapunov.NewWatch(sys, &lyapunov.WatchSettings{Rtol: solver.Rtol, Atol: solver.Atol})
	onStep := o.OnStep
	o.OnStep = func(row *ode.Row) error {
		watch.Step(row.T, row.State)
		if onStep == nil {
			return nil
		}
		return onStep(row)
	}
	return func() string { return "energy: " + verdicts[watch.Course().Trend] }, err
}
