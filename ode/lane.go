package ode

import "fmt"

type status uint8

const (
	idle status = iota
	active
	stopped
	failed
)

// A job is something that a lane needs before its next step. A round does them in this order,
// with the steps between prime and locate.
type job uint8

const (
	begin  job = 1 << iota // compute the initial state
	scout                  // find the next switch
	prime                  // take note of a new state, or of a switch
	locate                 // look for an event inside the last step
	settle                 // see where the last step has led
	fire                   // fire the events that are due
)

// A lane is what Go knows of a run. Its times rise, whatever the direction.
type lane struct {
	status   status
	todo     job
	mode     mode
	primed   bool // whether it has been, since its reset
	watched  bool // whether the observer looks at every step
	stepping bool // whether a kernel is free to step it

	t, target float64
	edge      float64 // the next switch, or +Inf if there is none up to searched
	searched  float64
	pause     float64 // when the observer wants to look

	// With a fixed step.
	index float64   // on the grid
	saved []float64 // what it carried into a burst of whole steps

	// With an adaptive method.
	health   health
	patience float64 // see stiffness.go
	waited   float64 // the patience that the last change to implicit steps took

	Counts
	firings  []int // for each event
	failure  *Failure
	warnings []string
}

// until returns the time that the lane's steps must land on next.
func (l *lane) until() float64 { return min(l.target, l.edge) }

func (l *lane) tried() int { return l.Steps + l.Rejected }

// moving reports whether the lane is ready for a step.
func (l *lane) moving() bool { return l.status == active && l.t < l.until() && l.todo&fire == 0 }

// busy reports whether the lane needs another round.
func (l *lane) busy() bool {
	return l.status == active && (l.t < l.target || l.todo&(settle|fire) != 0)
}

// eachLane visits the lanes that hold a run.
func (in *Integrator) eachLane(visit func(i int, l *lane)) {
	for i := range in.lanes {
		if l := &in.lanes[i]; l.status != idle {
			visit(i, l)
		}
	}
}

// eachDue visits the lanes that have a job.
func (in *Integrator) eachDue(j job, visit func(i int, l *lane)) {
	for i := 0; in.pending&j != 0 && i < len(in.lanes); i++ {
		if l := &in.lanes[i]; l.todo&j != 0 {
			visit(i, l)
		}
	}
}

func (in *Integrator) assign(i int, j job) {
	in.lanes[i].todo |= j
	in.pending |= j
}

// discharge marks a job as done in all lanes.
func (in *Integrator) discharge(j job) {
	in.eachDue(j, func(_ int, l *lane) { l.todo &^= j })
	in.pending &^= j
}

// serve does a job with a kernel, at once for all lanes that have it.
func (in *Integrator) serve(j job, k kernel) {
	for i := range in.lanes {
		in.putFlag(in.asked, i, in.lanes[i].todo&j != 0)
	}
	in.execute(k, 1)
	in.discharge(j)
}

func (in *Integrator) retire(i int, s status) {
	in.lanes[i].status, in.lanes[i].todo = s, 0
	in.halt(i)
}

func (in *Integrator) warn(i int, format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	in.lanes[i].warnings = append(in.lanes[i].warnings, warning)
	if in.onWarning != nil {
		in.onWarning(warning)
	}
}
