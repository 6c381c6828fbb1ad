package ode

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/model"
)

// trusted is the error, as a share of a state's size, up to which a fixed step draws no warning.
const trusted = 0.01

// A stepCheck estimates the error of a run with a fixed step by Richardson's rule, from the
// states that runs with other steps have at a few times. A run with twice the step costs
// half as much, and clears most cases; shorter steps are tried only if it does not.
type stepCheck struct {
	in     *Integrator
	from   Start
	times  []float64
	states [][]float64 // of the run itself
}

func newStepCheck(in *Integrator, from Start) *stepCheck {
	c := &stepCheck{in: in, from: from}
	// The times are on the grid of the doubled step. They crowd at the start, where transients are.
	pairs := math.Floor(math.Abs(in.end-in.start) / (2 * in.Dt))
	most := min(32, max(4, 1e7/float64(in.size)))
	for pair := 1.0; pair <= pairs; pair += min(math.Ceil(pair*32/most), math.Ceil(pairs/most)) {
		if t := in.gridTime(2 * pair); t < in.direction*in.end-in.slack(t) {
			c.times = append(c.times, in.direction*t)
		}
	}
	c.times = append(c.times, in.end)
	return c
}

// record makes the run itself.
func (c *stepCheck) record(ctx context.Context) (err error) {
	c.states, err = c.follow(ctx, c.in)
	return err
}

func (c *stepCheck) follow(ctx context.Context, in *Integrator) (states [][]float64, err error) {
	states = [][]float64{in.State(nil, 0)}
	for _, t := range c.times {
		if err := in.Advance(ctx, t); err != nil {
			return nil, err
		}
		states = append(states, in.State(nil, 0))
	}
	return states, nil
}

// rerun returns the states of the run with another step and no noise, or nil if that fails.
func (c *stepCheck) rerun(ctx context.Context, dt float64) [][]float64 {
	sys, settings := *c.in.sys, c.in.config
	sys.States, settings.Dt, settings.measures = slices.Clone(sys.States), dt, nil
	for i := range sys.States {
		sys.States[i].Noise = nil
	}
	p, err := newPlan(&sys, settings, 1, false)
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

func (c *stepCheck) compare(a, b [][]float64) (d discrepancy) {
	if a == nil || b == nil {
		return discrepancy{size: math.Inf(1), byTime: []float64{math.Inf(1)}}
	}
	scales := c.scales(a, b)
	for k := 1; k < len(a); k++ {
		gaps := make([]float64, len(scales))
		for j := range gaps {
			gaps[j] = math.Abs(a[k][j]-b[k][j]) / scales[j]
		}
		if d.byTime = append(d.byTime, floats.Max(gaps)); d.byTime[k-1] > d.size {
			d.size, d.element = d.byTime[k-1], floats.MaxIdx(gaps)
		}
	}
	if c.in.events != nil {
		// At a few times one run has been reset and the other is just about to be.
		d.size = slices.Sorted(slices.Values(d.byTime))[len(d.byTime)*3/4]
	}
	return d
}

// scales gives each element the largest magnitude that its array has in the runs. A state
// that is only rounding error beside the others does not count.
func (c *stepCheck) scales(a, b [][]float64) (scales []float64) {
	peaks := make([]float64, len(c.in.x))
	for _, x := range slices.Concat(a, b) {
		for i, part := range c.in.sys.Split(x) {
			peaks[i] = max(peaks[i], floats.Norm(part.Data, math.Inf(1)))
		}
	}
	for i, v := range c.in.x {
		scales = append(scales, slices.Repeat([]float64{peaks[i] + 1e-10*floats.Max(peaks) + 1e-300}, v.Shape.Size())...)
	}
	return scales
}

// judge returns a warning if the step is too large.
func (c *stepCheck) judge(ctx context.Context) []string {
	dt, gain := c.in.Dt, math.Pow(2, float64(c.in.explicit.order))
	states := c.states
	if c.in.noise != nil {
		if warning := c.judgeNoise(); warning != nil {
			return warning
		}
		states = c.rerun(ctx, dt)
	}
	if len(c.times) > 2 && c.compare(states, c.rerun(ctx, 2*dt)).size < trusted*min(gain-1, 2) {
		return nil
	}
	halved := c.rerun(ctx, dt/2)
	first := c.compare(states, halved)
	if first.size*gain/(gain-1) < trusted || ctx.Err() != nil {
		return nil
	}
	name := c.in.sys.Label(first.element)
	fault := fmt.Sprintf("dt = %g is too large to trust: %s differs by %.2g%% of its size when the step is halved", dt, name, 100*min(first.size, 1))
	// Each try costs twice the one before, so a long run gets few.
	budget := 1e9/(work(c.in.rates...)*float64(c.in.Counts(0).Evaluations)) + 4
	last := first
	for divisor := 4.0; divisor <= min(budget, 1024) && ctx.Err() == nil; divisor *= 2 {
		finer := c.rerun(ctx, dt/divisor)
		last, halved = c.compare(halved, finer), finer
		if estimate := last.size * gain / (gain - 1); estimate < 10*trusted {
			enough := 2 * dt / divisor * min(1, math.Pow(trusted/2/estimate, 1/float64(c.in.explicit.order)))
			return []string{fmt.Sprintf("%s; dt = %g would do, or leave the solver out for an adaptive one", fault, roundDown(enough))}
		}
		if apart := slices.IndexFunc(first.byTime, func(gap float64) bool { return gap > trusted }); apart > 0 && c.sensitive(first.byTime, apart) {
			return []string{fmt.Sprintf("runs with shorter steps part from this one near t = %.3g, as in chaos; "+
				"after that, trust its statistics and not its particular path", c.times[apart])}
		}
	}
	return []string{fmt.Sprintf("%s; try dt = %g or less, or leave the solver out for an adaptive one", fault, roundDown(dt/min(budget, 1024)/2))}
}

// sensitive reports whether a gap grew from next to nothing, far faster than errors add up.
func (c *stepCheck) sensitive(gaps []float64, apart int) bool {
	early := floats.Max(gaps[:apart/2+1])
	return early > 0 && early < trusted/100 && gaps[apart]/early > 30*(c.times[apart]-c.in.start)/(c.times[apart/2]-c.in.start)
}

// judgeNoise compares the step with the fastest rate along the path. Euler-Maruyama inflates
// the variance of a mode with rate λ by λ dt/2, which no run without noise shows.
func (c *stepCheck) judgeNoise() []string {
	fastest := 0.0
	for k, x := range c.states[1:] {
		fastest = max(fastest, spectralRadius(x, func(x []float64) []float64 { return c.in.rateAt(0, c.in.direction*c.times[k], x) }))
	}
	if !(fastest*c.in.Dt/2 > 5*trusted) {
		return nil
	}
	return []string{fmt.Sprintf("dt = %g is too large to trust with noise: the fastest time scale is %.2g; dt = %g would do",
		c.in.Dt, 1/fastest, roundDown(2*trusted/fastest))}
}

// stepForNoise chooses a step for a noisy system that names none.
func stepForNoise(sys *model.System, start, end float64) float64 {
	fastest := spectralRadius(sys.Initial(), func(x []float64) (rate []float64) {
		for _, part := range sys.Eval(start, x, sys.Rates()...) {
			rate = append(rate, part.Data...)
		}
		return rate
	})
	span := math.Abs(end - start)
	if !(fastest > 0) {
		fastest = 1
	}
	return roundDown(max(span/1e9, min(span/1e4, trusted/2/fastest)))
}

// spectralRadius estimates the fastest rate of f at x, by power iteration on differences.
func spectralRadius(x []float64, f func([]float64) []float64) float64 {
	const rounds = 6
	base, offset := f(x), 1e-4*(floats.Norm(x, 2)+1e-3)
	v := make([]float64, len(x))
	for j := range v {
		v[j] = math.Cos(float64(j*j + j))
	}
	growth := 1.0
	for round := range rounds {
		v = f(floats.AddScaledTo(v, x, offset/floats.Norm(v, 2), v))
		if floats.Sub(v, base); round >= rounds-2 {
			growth *= floats.Norm(v, 2) / offset // two rounds, as an oscillation swaps its states
		}
	}
	if !finite(growth) {
		return 0
	}
	return math.Sqrt(growth)
}

// roundDown returns the nearest of 1, 2 and 5 times a power of ten that is not above x.
func roundDown(x float64) float64 {
	power := math.Floor(math.Log10(x * (1 + 1e-9)))
	digit := [...]float64{1, 1, 2, 2, 2, 5, 5, 5, 5, 5, 5}[int(x*(1+1e-9)/math.Pow(10, power))]
	if power < 0 {
		return digit / math.Pow(10, -power)
	}
	return digit * math.Pow(10, power)
}
