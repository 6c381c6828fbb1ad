package drive

import "github.com/dynsim/dynsim/ode/internal/kernel"

// Status says whether a lane holds a run, and how that has ended.
type Status uint8

// The values of a [Status]. Those from BadStart on say why a run could not go on.
const (
	Idle Status = iota
	Active
	Stopped   // by an event
	BadStart  // the start is not finite
	BadReset  // the state after an event is not finite
	Undefined // an event's condition compares NaN
	PileUp    // an event fires ever faster
	NoStep    // no step of [Lane.FailedStep] or less is accepted
	Chatter   // across a jump, with no end in sight
	Exhausted // the run has taken [Driver.MaxSteps]
	Crawl     // steps are too short ever to reach the end
	Runaway   // the steps shrink exponentially
)

// A job is something that a lane needs before its next step. A round does them in this order,
// with the steps between prime and locate.
type job uint8

const (
	begin      job = 1 << iota // compute the initial state
	findSwitch                 // find the next switch
	prime                      // take note of a new state, or of a switch
	locate                     // look for an event inside the last step
	settle                     // see where the last step has led
	fire                       // fire the events that are due
)

// Counts is the work that a run took.
type Counts struct{ Steps, Rejected, Evaluations, Jacobians int }

// A Lane is what Go knows of a run. Its times rise, whatever the direction.
type Lane struct {
	Status Status
	T      float64
	Counts
	Firings  []int // for each event
	Warnings []string
	// An observer looks after every step if the lane is Watched, and after the step that reaches Pause.
	Watched bool
	Pause   float64
	// Crowded says that all pauses are on the grid of a fixed step, and only a few steps apart.
	Crowded bool
	// Sampled says that the observer looks inside any step.
	Sampled bool
	// FirstStep, if not 0, is tried first by an adaptive method with one lane.
	FirstStep float64
	// After a failure, Event and Element say which condition is to blame, if one is.
	Event, Element int
	FailedStep     float64

	todo       job
	mode       kernel.Mode
	primed     bool // whether it has been, since its reset
	stepping   bool // whether a kernel is free to step it
	incomplete bool // whether the interpolant of the last step is still to be made
	target     float64
	edge       float64 // the next switch, or +Inf if there is none up to searched
	searched   float64

	index     float64   // on the grid of a fixed step
	saved     []float64 // what it carried into a burst of strides
	retryFrom int       // the count of steps from which a short cut that did not pay is tried again
	past                // with delays
	health    health    // with an adaptive method
}

// health is what Go remembers between checkups of an adaptive run.
type health struct {
	checkup          int     // the count of steps tried at which the next is due
	since, longSince float64 // the times of the last checkup, and of the last look for a stall
	onTheClock       int     // the count of steps tried when one was last seen to advance the time
	chatters         int     // checkups in a row that found chatter
	loosened         bool
	patience         float64 // see [kernel.Controller]
	growth           growth
	waited           float64 // the patience that the last change to implicit steps took
}

// growth is what a run had reached when its count of steps last doubled. If the motion quickens exponentially, as in the
// Lorenz system with a negative sigma, nothing overflows and no step vanishes: each doubling just gains the same time.
type growth struct {
	t, gained, peak float64
	// The doublings in a row that gained no more time than the one before, and those of them in which the state grew.
	quickening, growing int
}

// past is what Go knows of a lane's.
type past struct {
	rows  []row
	store *laneStore
	// regular is the time since which there have been only whole fixed steps, and no breakpoint.
	regular float64
	// ahead is the index on the grid at which [kernel.Program.Ahead] last ran, or NaN if that is stale.
	ahead   float64
	arrived float64 // the order of the breakpoint that the last step has led to, or 0
}

// A row is that of a step in the table of a [kernel.Store].
type row struct{ start, speed, breakpoint, order float64 }

// A laneStore is a lane's part of the store of a size, and of what the kernels leave for it.
type laneStore struct {
	head                 *float64
	table, terms, newest matrix
	size                 int
}

// retryAfter is the factor by which a run must have grown before a short cut is tried again.
const retryAfter = 4

// until returns the time that the lane's steps must land on next.
func (l *Lane) until() float64 { return min(l.target, l.edge) }

func (l *Lane) tried() int { return l.Steps + l.Rejected }

// moving reports whether the lane is ready for a step.
func (l *Lane) moving() bool { return l.Status == Active && l.T < l.until() && l.todo&fire == 0 }

// Cruising reports whether the lane has nothing to do but step.
func (l *Lane) Cruising() bool { return l.moving() && l.todo == 0 }

// Busy reports whether the lane needs another round.
func (l *Lane) Busy() bool {
	return l.Status == Active && (l.T < l.target || l.todo&(settle|fire) != 0)
}

// A pool is the lanes of a driver, with their jobs.
type pool struct {
	Lanes   []Lane
	pending job    // of all lanes together
	queue   []int  // the lanes that have had a job since the last step, which are few of many
	queued  []bool // for each lane
}

// eachLane visits the lanes that hold a run.
func (p *pool) eachLane(visit func(i int, l *Lane)) {
	for i := range p.Lanes {
		if l := &p.Lanes[i]; l.Status != Idle {
			visit(i, l)
		}
	}
}

// eachDue visits the lanes that have a job.
func (p *pool) eachDue(j job, visit func(i int, l *Lane)) {
	for _, i := range p.queue {
		if l := &p.Lanes[i]; l.todo&j != 0 {
			visit(i, l)
		}
	}
}

func (p *pool) assign(i int, j job) {
	if !p.queued[i] {
		p.queue, p.queued[i] = append(p.queue, i), true
	}
	p.Lanes[i].todo |= j
	p.pending |= j
}

// discharge marks a job as done in all lanes.
func (p *pool) discharge(j job) {
	for _, i := range p.queue {
		p.Lanes[i].todo &^= j
	}
	p.pending &^= j
}

// emptyQueue does so unless a job is left.
func (p *pool) emptyQueue() {
	if p.pending != 0 {
		return
	}
	for _, i := range p.queue {
		p.queued[i] = false
	}
	p.queue = p.queue[:0]
}
