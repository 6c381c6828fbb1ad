package ode

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/drive"
	"github.com/dynsim/dynsim/ode/internal/shadow"
)

// A runner is a plan with the lanes that run it. It serves one goroutine.
type runner struct {
	*plan
	driver   *drive.Driver
	rateWork float64 // 0 until it is needed
}

// Start is the beginning of a run.
type Start struct {
	// Run picks the stream of noise, and whatever else the model draws for each run.
	Run int
	// State is flat. If it is nil, the system's initial state is used.
	State []float64
	// Inputs holds the values of the system's inputs, flat and in order, or is nil for their defaults.
	Inputs []float64
}

func (s Start) check(sys *model.System) error {
	if s.State != nil && len(s.State) != sys.Size() {
		return invalid("Start.State has %d values, and the system's flat state has %d", len(s.State), sys.Size())
	}
	if s.Inputs != nil && len(s.Inputs) != len(sys.Defaults()) {
		return invalid("Start.Inputs has %d values, and the system's inputs have %d; System.Free makes a parameter an input", len(s.Inputs), len(sys.Defaults()))
	}
	return nil
}

// Event is one firing of an event.
type Event struct {
	// Index is the position of the event among the system's.
	Index int
	Name  string
	// Element is the flat position in a condition that is an array, and otherwise 0.
	Element int
	T       float64
}

// Counts is the work that a run took.
type Counts struct {
	Steps, Rejected int
	// Evaluations counts the rates of the whole system, without those that go into a Jacobian.
	Evaluations int
	// Jacobians counts the steps tried by the implicit method, each with one factorisation.
	Jacobians int
}

// share returns how much of the time from the start to the end a lane has covered.
func (in *runner) share(i int) float64 { return (in.driver.Time(i) - in.start) / (in.end - in.start) }

// rateAt returns the rate at a time and a state, with a lane's inputs and switches.
func (in *runner) rateAt(i int, t float64, x []float64) []float64 {
	return in.driver.Evaluate(nil, in.program.RatesAt, i, t, x)
}

// evaluationCost returns the operations that one evaluation of the rates is worth.
func (in *runner) evaluationCost() float64 {
	const latency, perElement = 250, 8 // the time of one however small the system, and that to combine the stages
	if in.rateWork == 0 {
		in.rateWork = expr.Work(in.program.Rates...) + in.program.PastWork()
	}
	return in.rateWork + latency + perElement*float64(in.sys.Size())
}

// work returns what the run in the first lane has cost, in operations.
func (in *runner) work() float64 {
	// So many evaluations take as long as the linear algebra of an implicit step, and as placing an event.
	const perImplicitStep, perEvent = 10, 30
	counts, firings := in.driver.Lanes[0].Counts, 0
	for _, fired := range in.driver.Lanes[0].Firings {
		firings += fired
	}
	return float64(counts.Evaluations+perImplicitStep*counts.Jacobians+perEvent*min(firings, counts.Steps)) * in.evaluationCost()
}

// peaks returns the largest magnitude that each state has had in an adaptive run.
func (in *runner) peaks() []float64 {
	peaks := in.driver.Read(nil, 0, in.program.Controller.Peaks...)
	if len(peaks) == len(in.sys.States) {
		return peaks
	}
	return lists.Map(in.sys.Split(peaks), func(a expr.Array) float64 { return slices.Max(a.Data) }) // rolled states keep one for each element
}

// checkpointTimes returns when a run is to be recorded. A fixed step has no interpolant
// unless events need one, so they are then on its grid.
func (in *runner) checkpointTimes() []float64 {
	times := shadow.Times(in.start, in.end, in.sys.Size())
	if !in.fixed() || in.program.Events.Located {
		return times
	}
	pair := 2 * in.direction * in.Dt // every other point, which an oscillation from step to step leaves alone
	for i, t := range times {
		times[i] = in.start + math.Floor((t-in.start)/pair)*pair
	}
	return slices.DeleteFunc(slices.Compact(times), func(t float64) bool { return t == in.start })
}

// anglesOf returns [model.System.Angles] at a run's inputs, which are nil for the defaults.
func anglesOf(sys *model.System, inputs []float64) []float64 {
	if inputs != nil {
		sys = sys.WithInputs(inputs...)
	}
	if len(sys.Inputs) > 0 { // an entry for each of their values would push the programs out of the cache
		return sys.Angles()
	}
	type anglesKey struct{}
	periods, _ := model.Cached(sys, anglesKey{}, func() ([]float64, error) { return sys.Angles(), nil })
	return periods
}

// partsOf describes the states of a system in a run with these inputs.
func partsOf(sys *model.System, inputs []float64) []shadow.Part {
	periods := anglesOf(sys, inputs)
	parts := make([]shadow.Part, len(sys.States))
	for i, state := range sys.States {
		size := state.Var.Shape.Size()
		parts[i] = shadow.Part{Length: size, Steady: state.Rate.Equals(0)}
		if periods != nil {
			parts[i].Period, periods = slices.Min(periods[:size]), periods[size:]
		}
	}
	for _, e := range sys.Events {
		for _, reset := range e.Set {
			parts[reset.State].Jumps = true
		}
	}
	return parts
}
