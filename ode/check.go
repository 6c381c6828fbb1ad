package ode

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// trusted is the error, as a share of a state's size, up to which a fixed step draws no warning.
const trusted = 0.01

// A stepCheck estimates the error of a run with a fixed step by Richardson's rule, from the
// states that runs with other steps have at a few times. A run with twice the step clears
// most cases; shorter steps are tried only if it does not. Of a long run it repeats the
// opening, and short stretches of the rest.
type stepCheck struct {
	in     *Integrator
	from   Start
	times  []float64
	states [][]float64 // of the run itself, at the start and at each of the times
	// After the opening, times come in pairs: the two ends of a stretch.
	opening int
	steps   float64 // in the opening and the stretches
}

func newStepCheck(in *Integrator, from Start) *stepCheck {
	c := &stepCheck{in: in, from: from}
	// Times are on the grid of the doubled step, so they are counted in pairs of steps.
	mark := func(pair float64) { c.times = append(c.times, in.start+in.direction*2*pair*in.Dt) }
	pairs := math.Ceil(math.Abs(in.end-in.start)/(2*in.Dt)-1e-3) - 1
	marks := math.Floor(min(32, max(4, 1e7/float64(in.sys.Size())))) // a large state is kept less often
	cheap := min(1e4, max(200, 2e8/graph.Work(in.program.Rates...))) // pairs that are always worth repeating

	opening := min(pairs, max(cheap, pairs/20))
	for pair := 1.0; pair <= opening; pair += min(math.Ceil(pair*32/marks), math.Ceil(opening/marks)) {
		mark(pair) // they crowd at the start, where transients are
	}
	period := math.Floor((pairs - opening) / marks) // of the stretches
	if period == 0 {
		c.times = append(c.times, in.end)
	}
	stretch := min(period, math.Ceil(max(period/30, 3*cheap/100)))
	c.opening, c.steps = len(c.times), 2*(opening+1+marks*stretch)
	for k := 1.0; period > 0 && k <= marks; k++ {
		end := math.Floor(opening) + k*period
		mark(end - stretch)
		mark(end)
	}
	return c
}

// record makes the run itself, up to the last of the times.
func (c *stepCheck) record(ctx context.Context) (err error) {
	c.states, err = c.follow(ctx, c.in)
	return err
}

// follow returns the states of a run at the start and at the times. A rerun skips to each stretch.
func (c *stepCheck) follow(ctx context.Context, in *Integrator) (states [][]float64, err error) {
	states = [][]float64{in.State(nil, 0)}
	for k, t := range c.times {
		switch skips := in != c.in && k >= c.opening && (k-c.opening)%2 == 0; {
		case skips && in.direction*t >= c.in.driver.Lanes[0].T: // an event has stopped the run
			return states, nil
		case skips:
			in.resetAt(0, Start{c.from.Run, c.states[k+1], c.from.Inputs}, t)
		default:
			if err := in.Advance(ctx, t); err != nil {
				return nil, err
			}
		}
		states = append(states, in.State(nil, 0))
	}
	return states, nil
}

// rerun returns the states of the run with another step and no noise, or nil if that fails.
func (c *stepCheck) rerun(ctx context.Context, dt float64) [][]float64 {
	sys, settings := *c.in.program.Rolled, c.in.config
	sys.States, settings.Dt, settings.measures = slices.Clone(sys.States), dt, nil
	for i := range sys.States {
		sys.States[i].Noise = nil
	}
	p, err := newPlan(&sys, settings, 1, 0)
	if err != nil {
		return nil
	}
	in := p.integrator()
	in.Reset(0, c.from)
	states, _ := c.follow(ctx, in)
	return states
}

// A discrepancy is how far two runs are apart, relative to the size of each state.
type discrepancy struct {
	size    float64
	element int
	byTime  []float64
}

func compare(sys *model.System, a, b [][]float64) (d discrepancy) {
	if a == nil || b == nil {
		return discrepancy{size: math.Inf(1), byTime: []float64{math.Inf(1)}}
	}
	scales := scalesOf(sys, a, b)
	for k := 1; k < min(len(a), len(b)); k++ {
		gaps := make([]float64, len(scales))
		for j := range gaps {
			gaps[j] = math.Abs(a[k][j]-b[k][j]) / scales[j]
		}
		widest := floats.MaxIdx(gaps)
		d.byTime = append(d.byTime, gaps[widest])
		if gaps[widest] > d.size {
			d.size, d.element = gaps[widest], widest
		}
	}
	if len(sys.Events) > 0 {
		// At a few times one run has been reset and the other is just about to be.
		d.size = slices.Sorted(slices.Values(d.byTime))[len(d.byTime)*3/4]
	}
	return d
}

// scalesOf gives each element the largest magnitude that its array has in the runs. A state
// that is only rounding error beside the others does not count.
func scalesOf(sys *model.System, a, b [][]float64) (scales []float64) {
	peaks := make([]float64, len(sys.States))
	for _, x := range slices.Concat(a, b) {
		for i, part := range sys.Split(x) {
			peaks[i] = max(peaks[i], floats.Norm(part.Data, math.Inf(1)))
		}
	}
	least := 1e-10*floats.Max(peaks) + 1e-300
	for i, v := range sys.Vars() {
		scales = append(scales, slices.Repeat([]float64{peaks[i] + least}, v.Shape.Size())...)
	}
	return scales
}

// judge returns a warning if the step is too large, and otherwise "".
func (c *stepCheck) judge(ctx context.Context) string {
	if warning := c.judgeStates(ctx); warning != "" {
		return warning
	}
	if dt := stepForInputs(ctx, c.in.program.Rolled, c.in.config, c.from); dt < c.in.Dt && ctx.Err() == nil {
		return fmt.Sprintf("dt = %g is too large to trust: it does not follow an input in time; try dt = %g%s", c.in.Dt, dt, c.alternative())
	}
	return ""
}

func (c *stepCheck) alternative() string {
	if c.in.sys.Noisy() {
		return ""
	}
	return ", or leave the solver out for an adaptive one"
}

func (c *stepCheck) judgeStates(ctx context.Context) string {
	dt, states := c.in.Dt, c.states
	if c.in.sys.Noisy() {
		if warning := c.in.judgeNoise(0, c.times, c.states[1:]...); warning != "" {
			return warning
		}
		states = c.rerun(ctx, dt)
	}
	if len(c.times) > 2 && compare(c.in.sys, states, c.rerun(ctx, 2*dt)).size < trusted*min(c.gain()-1, 2) {
		return ""
	}
	halved := c.rerun(ctx, dt/2)
	d := compare(c.in.sys, states, halved)
	if ctx.Err() != nil || c.errorOf(d) < trusted {
		return ""
	}
	if at := c.partsAt(d.byTime); at > 0 {
		return fmt.Sprintf("a run with half the step parts from this one near t = %.3g, as in chaos; "+
			"after that, trust its statistics and not its particular path", c.times[at])
	}
	return fmt.Sprintf("dt = %g is too large to trust: %s differs by %.3g%% of its size when the step is halved; %s%s",
		dt, c.in.sys.Label(d.element), math.Ceil(100*min(d.size, 1)), c.recommend(ctx, halved, c.errorOf(d)), c.alternative())
}

// gain is the factor by which the error falls when the step is halved.
func (c *stepCheck) gain() float64 { return math.Pow(2, float64(c.in.program.Method.Order)) }

// errorOf estimates the error of a run from how it differs from one with half the step.
func (c *stepCheck) errorOf(d discrepancy) float64 { return d.size * c.gain() / (c.gain() - 1) }

// recommend goes on halving the step until the error is small enough to extrapolate from, and
// then names a step. halved is the run with half the step, and estimate the error of the run itself.
func (c *stepCheck) recommend(ctx context.Context, halved [][]float64, estimate float64) string {
	m := c.in.program.Method
	// Each try costs twice the one before, so a long run gets few.
	finest := c.in.Dt / min(1024, 1e8/((graph.Work(c.in.program.Rates...)+20)*c.steps*float64(m.Evaluations)))
	for dt := c.in.Dt; ; dt /= 2 {
		enough := roundDown(dt * min(1, math.Pow(trusted/2/min(estimate, 10), 1/float64(m.Order))))
		if estimate < 10*trusted {
			return fmt.Sprintf("dt = %g would do", enough)
		}
		if dt/4 < finest || ctx.Err() != nil {
			return fmt.Sprintf("try dt = %g", enough)
		}
		finer := c.rerun(ctx, dt/4)
		halved, estimate = finer, c.errorOf(compare(c.in.sys, halved, finer))
	}
}

// partsAt returns where in the opening a gap becomes large, if it has grown from next to
// nothing and far faster than errors add up. Otherwise it returns 0.
func (c *stepCheck) partsAt(gaps []float64) int {
	apart := slices.IndexFunc(gaps, func(gap float64) bool { return gap > trusted })
	if apart <= 0 || apart >= c.opening || gaps[apart-1] < 1e-3*trusted {
		return 0 // a sudden gap is a feature that the step is too long for
	}
	half := slices.IndexFunc(c.times, func(t float64) bool { return (t-c.in.start)/(c.times[apart]-c.in.start) >= 0.5 })
	if early := floats.Max(gaps[:half+1]); early > trusted/100 {
		return 0
	}
	return apart
}

// roundDown returns the nearest of 1, 2 and 5 times a power of ten that is not above x.
func roundDown(x float64) float64 {
	power := math.Floor(math.Log10(x * (1 + 1e-9)))
	digit := 1.0
	if leading := x * (1 + 1e-9) / math.Pow(10, power); leading >= 5 {
		digit = 5
	} else if leading >= 2 {
		digit = 2
	}
	if power < 0 {
		return digit / math.Pow(10, -power) // which prints without a tail of digits
	}
	return digit * math.Pow(10, power)
}
