package art

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/dynsim/dynsim/model"
)

// In these equations $ stands for the suffix of a module: nothing for the one that sees
// the patterns, and _b for the one that sees the labels. The ramps must stay ramps: their
// exact zeros keep idle weights untouched, where logistic gates would leak.

const schedule = `
	sat(u): clip(u, 0, 1)
	trial: floor(t / (t_on + t_gap))
	shown: mod(t, t_on + t_gap) < t_on and trial < {presentations}
	training: trial < {learned}
	row: if(training, mod(trial, {patterns}), min(trial - {skipped}, len(coded_rows) - 1))
	I: shown * coded_rows[row]`

const f1AndOrienting = `
	P$: sat(sum(I$) / delta)                                      # an input is present
	g$: 1 - sum(s$)                                               # gain control, on while F2 is silent
	V$: s$ @ T$                                                   # the expectation that F2 sends down
	dx$/dt: -x$ + min(I$, g$ + V$)                                # the 2/3 rule
	c$: sum(min(B$, outer(1/(beta + T$ @ ones(len(x$))), x$)), axis=1)   # choice
	M$: sat(({rho}*sum(I$) - sum(x$))/delta - 1)                  # mismatch
	dr$/dt: -r$/tau_r + 2*(1 - r$)*max(M$, 1 - P$)                # the orienting node
	G$: sat(2 - 20*r$)                                            # it silences F2`

// The competition is the shunting field -y + (1 - y)*E - y*(sum(E) - E), divided by its
// total conductance, which keeps its equilibria and removes its stiffness.
//
// While a node learns, its s is 1 and all others are 0, so V and s @ B are its own weights.
// Written with them, each learning law is one outer product, and the engine need not form
// the weights at the stages of a step.
const searchAndLearning = `
	a$: sat(9 - 10*z$)                                            # a node is available
	E$: (4*len(y$)*y$ + a$*(1 + c$ - eta*arange(len(y$))))^4
	dy$/dt: -y$ + P$*a$*max(G$, sat(10*y$ - 5))*E$/(1 + sum(E$))
	s$: sat(5*y$ - 3)                                             # at most one node sends anything down
	dz$/dt: -z$ + P$*sat(4*(z$ + r$*s$) - 2)                      # the flip-flops hold a reset
	dq$/dt: (1 - q$)*sum(s$)*G$/tau_q - q$*(1 - G$)               # rises while one winner survives
	Q$: sat(10*q$ - 8)                                            # resonance
	L$: {gate}*P$*Q$*s$
	dT$/dt: outer(L$/{tau}, min(x$ - V$, 0))
	dB$/dt: outer(L$/{tau}, x$/(beta + sum(x$)) - s$ @ B$)`

const distributedF2 = `
	E: (10*c)^sharpness
	dy/dt: -y + P*G*E/(1 + sum(E))
	s: y`

const mapField = `
	df/dt: -f + min(s @ W, g_b + s_b)
	K: sat(2*sum(f) - 0.5)                                        # the prediction agrees with the label
	drho/dt: P*Q*Q_b*(1 - K)*relu(sum(x)/max(sum(I), delta) + eps - rho) - 2*(1 - P)*(rho - vigilance)
	dW/dt: -(L/2)[:, None] * relu(W - s_b)`

func filled(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func (d *draft) writeEquations(task *Task) {
	nodes := d.chooseDefaults(task)
	text := filled(schedule, "{presentations}", fmt.Sprint(task.Presentations()), "{learned}", fmt.Sprint(task.Learned()),
		"{patterns}", fmt.Sprint(max(d.patterns, 1)), "{skipped}", fmt.Sprint(task.Learned()-d.patterns))
	known := len(task.start.Templates)
	d.Start("T: " + padded(fmt.Sprintf("T_start[:%d, :%d]", known, d.inputs), known, nodes, d.inputs))
	d.startModule("", nodes, d.inputs)
	switch {
	case d.F2 == Distributed:
		d.Default("sharpness: 1")
		d.Within("sharpness", 0.1, 100)
		text += filled(f1AndOrienting, "$", "", "{rho}", "0") + distributedF2 + "\ndT/dt: 0; dB/dt: 0"
	case d.Map:
		text += d.startMap(task, nodes) +
			filled(f1AndOrienting+searchAndLearning, "$", "", "{rho}", "rho", "{gate}", "Q_b*K", "{tau}", "tau_w") +
			filled(f1AndOrienting+searchAndLearning, "$", "_b", "{rho}", "1", "{gate}", "training", "{tau}", "2") + mapField
	default:
		text += filled(f1AndOrienting+searchAndLearning, "$", "", "{rho}", "vigilance", "{gate}", "training", "{tau}", "tau_w")
	}
	d.Write(text + "\ncommitted: sum(amin(T, axis=1) < 1 - delta)")
}

// padded returns the expression for a matrix that starts with some known rows, and goes on with ones.
func padded(text string, known, rows, columns int) string {
	blank := fmt.Sprintf("ones(%d, %d)", rows-known, columns)
	switch known {
	case 0:
		return blank
	case rows:
		return text
	}
	return fmt.Sprintf("concat(%s, %s)", text, blank)
}

func (d *draft) startModule(suffix string, nodes, inputs int) {
	d.Shape("x"+suffix, inputs)
	d.Shape("y"+suffix, nodes)
	if d.F2 != Distributed {
		d.Shape("z"+suffix, nodes)
	}
	d.Start(filled("r$: 1; B$: T$ / (beta + sum(T$, axis=1))[:, None]", "$", suffix))
}

// startMap sets up the module of the labels and the map field, and returns that module's input.
// It starts blank, unless there are templates, whose labels it must already know.
func (d *draft) startMap(task *Task, nodes int) string {
	classes, known := len(task.classes), len(task.start.Templates)
	d.Reserve("classes")
	d.Define(model.Define("classes", task.classes))
	d.Start("T_b: " + padded(fmt.Sprintf("eye(%d)", classes), min(known, 1)*classes, classes, classes))
	d.Start("rho: vigilance; W: " + padded("T_start[:, -1:] == classes", known, nodes, classes))
	d.Shape("f", classes)
	d.startModule("_b", classes, classes)
	if d.patterns == 0 {
		return "\nI_b: zeros(len(classes))"
	}
	return fmt.Sprintf("\nI_b: shown * training * (reshape(labels, -1)[mod(trial, %d)] == classes)", d.patterns)
}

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
