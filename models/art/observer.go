package art

import (
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// An Observer reads the results off a run of the equations, and changes nothing in the flow.
// [Run] uses one; it is for callers who run [ode.Solve] themselves.
type Observer struct {
	system     *model.System
	settings   ode.Settings
	result     Result
	on, period float64
	delta      float64

	start        []float64 // the state at the start of the present presentation
	watch        int       // the presentation that Search is to replay, or -1 for the one with the most resets
	watched      int
	watchedStart []float64

	earlier     []float64 // the state when rest was last looked for
	earlierTime float64
}

// Observe returns an observer of an ART system's equations, and sets the options that it needs.
// It panics if the system is no ART model, or the options are nil.
func Observe(system *model.System, options *ode.Options) *Observer {
	task := TaskOf(system)
	if task == nil {
		panic("art: the system is no ART model")
	}
	o := &Observer{
		system: system, settings: options.Settings, result: Result{Task: task, Committed: len(task.start.Templates)},
		on: task.number("t_on"), period: task.number("t_on") + task.number("t_gap"), delta: task.number("delta"),
		start: system.Initial(), watch: -1,
	}
	if task.value("watch").Data != nil {
		o.watch = int(task.number("watch"))
	}
	theirs := options.OnSwitch
	options.OnSwitch = func(row *ode.Row) error {
		o.look(row.T, row.State)
		if theirs != nil {
			return theirs(row)
		}
		return nil
	}
	// The family's states end with B or W; one that a user added may wake at any time.
	last := system.States[len(system.States)-1].Name
	if task.Rest != Integrate && task.F2 != Distributed && (last == "B" || last == "W") && !system.Noisy() && system.Events == nil {
		options.Resting = o.resting
	}
	return o
}

// SkipRests sets the options of a run as [Observe] does, for a caller such as a sweep that wants only its end.
func (Family) SkipRests(system *model.System, options *ode.Options) { Observe(system, options) }

// part returns one state's elements of a flat state.
func (o *Observer) part(x []float64, name string) []float64 {
	for _, state := range o.system.States {
		size := state.Var.Shape.Size()
		if state.Name == name {
			return x[:size]
		}
		x = x[size:]
	}
	return nil
}

// look reads a presentation if it ends at time t, or keeps the state if one starts.
func (o *Observer) look(t float64, x []float64) {
	r := &o.result
	k := len(r.Responses)
	begin, slack := float64(k)*o.period, 1e-12*t
	o.earlier = o.earlier[:0]
	if k == r.Presentations() || t < begin+o.on-slack {
		if math.Abs(t-begin) <= slack {
			copy(o.start, x)
		}
		return
	}
	response := o.read(x)
	if k < r.Learned() {
		r.Committed = max(r.Committed, response.Category+1)
	} else if response.Category >= r.Committed {
		response.Category = -1
	}
	if k == o.watch || o.watch < 0 && (k == 0 || response.Resets > r.Responses[o.watched].Resets) {
		o.watched, o.watchedStart = k, append(o.watchedStart[:0], o.start...)
	}
	r.Responses = append(r.Responses, response)
}

// The activities at which a node of F2 has won, resonance is full, and a flip-flop is set.
const won, resonating, latched = 0.8, 0.9, 0.5

func (o *Observer) read(x []float64) Response {
	y := o.part(x, "y")
	response, winner := Response{Category: -1}, floats.MaxIdx(y)
	if o.result.F2 == Distributed {
		o.result.Activities = append(o.result.Activities, slices.Clone(y))
		if y[winner] > 1e-12 {
			response.Category = winner
		}
		return response
	}
	if y[winner] > won && o.part(x, "q")[0] > resonating {
		response.Category = winner
	}
	response.Resets = floats.Count(func(z float64) bool { return z > latched }, o.part(x, "z"))
	return response
}

// resting reports whether nothing changes any more: the weights to within rounding, F1 by far less
// than a mismatch, and the rest within the error of a step. An undecided competition is still, but not at rest.
func (o *Observer) resting(row *ode.Row) bool {
	const interval, stepError, weightRounding = 5, 1e-6, 1e-15
	elapsed, rests := row.T-o.earlierTime, len(o.earlier) > 0
	if rests && elapsed < interval {
		return false
	}
	for i := 0; rests && i < len(o.system.States); i++ {
		name, rate := o.system.States[i].Name, stepError
		now := o.part(row.State, name)
		role := strings.TrimSuffix(name, "_b") // both modules of ARTMAP are treated alike
		switch role {
		case "T", "B", "W":
			rate = weightRounding
		case "x":
			rate = o.delta / float64(100*len(now))
		}
		open := role == "y" && floats.Max(now) > stepError && floats.Max(now) < won
		rests = !open && floats.Distance(now, o.part(o.earlier, name), math.Inf(1)) <= rate*elapsed
	}
	o.earlier, o.earlierTime = append(o.earlier[:0], row.State...), row.T
	return rests
}

// Result completes the results with the end of the run, and compares them with the discrete algorithm.
func (o *Observer) Result(ctx context.Context, end *ode.Result) (*Result, error) {
	o.look(end.T, end.Final)
	r := o.result
	_, inputs := r.inputs.Dims()
	r.Templates = slices.Collect(slices.Chunk(cleaned(o.part(end.Final, "T")), inputs))
	if classes := len(r.classes); r.Map {
		links, ofClass := o.part(end.Final, "W"), o.part(end.Final, "T_b")
		for j := range r.Committed {
			category := floats.MaxIdx(links[j*classes:][:classes])
			r.NodeLabels = append(r.NodeLabels, r.classes[floats.MaxIdx(ofClass[category*classes:][:classes])])
		}
	}
	r.review()
	if r.F2 != Distributed && len(r.Responses) > 0 {
		want, err := r.discrete(ctx, len(r.Responses), nil)
		if err != nil {
			return nil, err
		}
		r.compare(want)
	}
	return &r, nil
}

// cleaned rounds weights to 14 decimals, so that one which has decayed to 1e-17 reads as 0,
// and keeps them in [0, 1], so that they load again.
func cleaned(weights []float64) []float64 {
	clean := make([]float64, len(weights))
	for i, w := range weights {
		clean[i] = min(max(math.Round(w*1e14)/1e14, 0), 1)
	}
	return clean
}
