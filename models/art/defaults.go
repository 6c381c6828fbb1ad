package art

import (
	"cmp"
	"fmt"
	"math"

	"github.com/dynsim/dynsim/model"
)

// The size of F2 and the tolerances of the flow depend on the data. A pilot run of the
// discrete algorithm finds them; none of its categories or templates reaches the equations.

// pilotRun returns how many nodes the task commits, and its margins.
func (t *Task) pilotRun() (committed int, m margins) {
	learner := t.learner()
	const wide = math.MaxInt32 // finite, since the margins are written into the model
	m = margins{choice: wide, shortfall: wide, size: wide}
	learner.margins = &m
	for k := range t.Presentations() {
		t.present(learner, k)
	}
	return len(learner.Templates), m
}

// chooseDefaults sets what the user left open, and returns the number of nodes.
func (d *draft) chooseDefaults(task *Task) int {
	committed, closest := task.pilotRun()
	nodes := committed + 1 // with one to spare, the results are those of a network without a limit
	switch given := task.start.Nodes; {
	case d.F2 == Distributed:
		nodes = committed
		if nodes == 0 || given != 0 && given != nodes {
			d.Fail("nodes", "a distributed F2 has one node for each template that is not blank, and there are %d; leave nodes out", nodes)
		}
	case given > 0:
		nodes = given
	case task.start.Rate < 1:
		nodes *= 2 // slow learning follows the discrete algorithm only roughly
	}
	least := 0.01 // the share of a pattern that must count, however wide the other margins are
	if d.Map {
		least = min(least, task.start.Epsilon)
	}
	// The lower limits stay above rounding. As the margins are written out, a sweep sees that
	// these defaults follow the parameter that it varies, and builds the model for each value.
	d.Default(fmt.Sprintf("nodes: %d; eta: clip(%g/4, 1e-14, 1e-9); delta: clip(min(%g, %g)/10, %de-14, 1e-6)",
		nodes, closest.choice, closest.shortfall, least*closest.size, d.inputs))
	d.chooseTimes(task, nodes)
	const step, longestStep = 0.25, 1 // a longer one would pass over the competition in F2
	d.Solver.Dt, d.Solver.MaxDt = cmp.Or(d.Solver.Dt, step), cmp.Or(d.Solver.MaxDt, longestStep)
	return nodes
}

const (
	leastTauR, leastTauQ      = 10, 15
	silenceInTauR, waitInTauQ = 2.1, 1.5 // how long a reset silences F2, and how long resonance waits, at least
	resetTime, learningTime   = 60, 100  // that a presentation allows for each node, and once
)

// chooseTimes sets the time constants and the length of the run. Finer tolerances need more time.
func (d *draft) chooseTimes(task *Task, nodes int) {
	recovery := -math.Log(d.Within("eta", 1e-15, 1e-3/float64(nodes)))  // until F1 is fair to a tie again
	notice := math.Log(float64(d.inputs) / d.Within("delta", 1e-15, 1)) // until the least mismatch shows
	d.Default(fmt.Sprintf("tau_r: %g; tau_q: %g", max(leastTauR, math.Ceil(recovery/silenceInTauR)), max(leastTauQ, math.Ceil(notice/waitInTauQ))))
	d.Positive("tau_r", "tau_q")
	stretch := max(1, d.Number("tau_r")/leastTauR, d.Number("tau_q")/leastTauQ)
	search := resetTime*nodes + learningTime
	if d.Map {
		search += search / 2                                                // for match tracking
		d.Default(fmt.Sprintf("t_gap: %g", max(10, math.Ceil(notice/2)+1))) // for the vigilance to come down again
	} else if d.F2 == Distributed {
		search = learningTime
	}
	d.Default(fmt.Sprintf("t_on: %g; t_gap: 10; tau_w: max(2, (t_on - %d) / -log(1 - rate))", math.Round(float64(search)*stretch), onset))
	for _, name := range []string{"tau_w", "t_on", "t_gap"} {
		d.Positive(name)
		d.Number(name)
	}
	if d.Time.IsZero() {
		d.Time = model.Of(fmt.Sprintf("%d * (t_on + t_gap)", task.Presentations()))
	} else if span, err := d.Evaluate(d.Time); err == nil && len(span.Data) == 2 && span.Data[0] != 0 {
		d.Fail("", "the first pattern is shown at t = 0, so the time must start there; leave time out")
	}
}
