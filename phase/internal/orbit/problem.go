package orbit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/continuation"
)

// A scheme turns the condition that an orbit closes into equations, one for each of a solution's numbers. It serves one
// goroutine. Where it fails, it gives NaN or nil.
type scheme interface {
	// shares are the places of its points in an interval.
	shares() []float64
	// rates returns those at the points. They are valid until the next call.
	rates(s *solution) []float64
	// residual measures each element by its unit in each interval.
	residual(dst []float64, s *solution, units []float64)
	// linearize returns the solver for changes of the unknowns of a problem, in the model's units. The
	// borders are rows over those, and complete the system.
	linearize(p *problem, s *solution, borders [][]float64) newton.Linear
	// analyze describes the solution at which linearize was just called.
	analyze(p *problem, s *solution) *cycle
	// determinantSign returns that of the system which was just linearized, or 0 if no matrix was formed.
	determinantSign() float64
	// evenMesh returns one for a small cycle.
	evenMesh(period float64) []float64
	// solutionNear returns a start for Newton's method from a guess, and a run that holds at least a period.
	solutionNear(guess Guess, run *vector.Path, turns []float64) *solution
	// finer returns a mesh with a far smaller error, or nil if the mesh does not limit that.
	finer(c *cycle) []float64
	// remesh returns a better mesh for a cycle, and the time in the cycle at which it starts.
	remesh(c *cycle) (start float64, durations []float64)
	// sample returns the states at rising times, from 0 to twice the period.
	sample(s *solution, times []float64) []float64
	// path returns one period, finely enough to draw.
	path(s *solution) *vector.Path
	// spent returns the share that it has used of the work that one study may take.
	spent() float64
	// verify checks a cycle apart from the equations that were solved.
	verify(c *cycle) bool
}

// A cycle is a solution with what is known of it.
type cycle struct {
	*solution
	problem     *problem // of which it is a solution
	multipliers []complex128
	// These belong to collocation: the estimated error in each interval, its duration times the fastest rate of any
	// perturbation there, the swing of that, and the integral of the Jacobian's trace.
	errors, stiffness, swings, traces []float64
	// byLinks says that the multipliers come from the links of a collocation mesh, which must then resolve the stiffness.
	byLinks bool
	// gains belongs to shooting: by how much each interval magnifies an error across the flow.
	gains []float64
	// low and high bound each element, and then each graph that is shown. They are nil until they are needed.
	low, high []float64
	resets    int // in one period, known with the bounds
}

// pointTimes returns those of a scheme's points on a mesh.
func pointTimes(of scheme, start float64, durations []float64) []float64 {
	shares := of.shares()
	times := make([]float64, 0, len(durations)*len(shares))
	for _, duration := range durations {
		for _, share := range shares {
			times = append(times, start+share*duration)
		}
		start += duration
	}
	return times
}

// transfer returns a solution on another mesh, or nil.
func transfer(by scheme, s *solution, start float64, durations []float64) *solution {
	states := by.sample(s, pointTimes(by, start, durations))
	if states == nil {
		return nil
	}
	return &solution{durations, states, s.turns, s.inputs}
}

// Weights of the unknowns beside the states. With the longest step they bound how much one step changes.
const (
	stretchWeight   = 0.4 // for the logarithm of the period
	parameterWeight = 4   // for a share of a parameter's range
)

// A problem is the boundary value problem for the cycles near a base solution. Its unknowns are the weighted changes
// from the base: of the states, of the slide and the stretch of the mesh, and of the varied parameters. Its last
// equations are the anchor, and Doedel's integral phase condition, which keeps the cycle from turning along itself.
type problem struct {
	scheme scheme
	base   *solution
	varied []continuation.Parameter
	// units are the scale in each interval, but smaller where an element nears 0.
	units   []float64
	scale   []float64
	weights []float64
	phase   []float64 // the direction of the flow among the unknowns
	speed   float64   // along it
	// These belong to the motion of the mesh: the condition on the slide, and the profiles of the slide and the stretch.
	anchor, sliding, slowness []float64

	noMultipliers bool // lets a scheme save the work that only they need

	current solution
	borders [][]float64
}

// newProblem gives the length 1 to a change of the states that has the given size in units of the scale.
func newProblem(sch scheme, base *solution, size float64, scale []float64, varied []continuation.Parameter) *problem {
	n, count := len(scale), len(base.states)+2+len(varied)
	p := &problem{scheme: sch, base: base, varied: varied, scale: scale, weights: make([]float64, count), phase: make([]float64, count)}
	period, points := base.period(), len(sch.shares())
	rates := sch.rates(base)
	if p.units = slices.Repeat(scale, len(base.durations)); points > 1 {
		p.measureSmallValues()
	}
	for point := range len(base.states) / n {
		root := math.Sqrt(base.durations[point/points]/period/float64(points)) / size
		for j, unit := range vector.Row(p.units, point/points, n) {
			p.weights[point*n+j] = root / unit
		}
	}
	floats.MulTo(p.phase[:len(rates)], rates, p.weights[:len(rates)])
	p.speed = math.Sqrt(vector.Dot(p.phase, p.phase))
	floats.Scale(1/p.speed, p.phase)
	p.weights[p.stretchIndex()] = stretchWeight
	for i, parameter := range varied {
		p.weights[p.stretchIndex()+1+i] = parameterWeight / (parameter.To - parameter.From)
	}
	p.anchor, p.sliding, p.slowness = p.origin(), make([]float64, len(base.durations)), slowness(base, rates, scale)
	p.anchor[p.slideIndex()], p.weights[p.slideIndex()] = 1, 1
	return p
}

// measureSmallValues shrinks the unit of an element where that comes close to 0 without ever changing sign. Such a
// value may grow again, as a population does, and then its relative error matters.
func (p *problem) measureSmallValues() {
	n := len(p.scale)
	for j, unit := range p.scale {
		least, greatest, sign := math.Inf(1), 0.0, math.Copysign(1, p.base.states[j])
		for at := j; at < len(p.base.states); at += n {
			least, greatest = min(least, sign*p.base.states[at]), max(greatest, sign*p.base.states[at])
		}
		if least > 0 && ownSizes*least < unit && ownSizes*greatest > unit {
			for i := range p.base.durations {
				p.units[i*n+j] = min(unit, p.base.ownUnit(i, j))
			}
		}
	}
}

func (p *problem) slideIndex() int { return len(p.base.states) }

func (p *problem) stretchIndex() int { return len(p.base.states) + 1 }

// origin returns the unknowns of the base.
func (p *problem) origin() []float64 { return make([]float64, len(p.weights)) }

// axis returns the direction of a varied parameter among the unknowns.
func (p *problem) axis(parameter int) []float64 {
	direction := p.origin()
	direction[p.stretchIndex()+1+parameter] = 1
	return direction
}

func (p *problem) stretchAxis() []float64 { return p.axis(-1) }

// A spike that slides over a fixed mesh changes the states so much that steps must be shorter than the spike is wide.
// So the mesh moves with the spikes: the logarithm of each interval's duration is linear in two unknowns, by a
// profile for each. The stretch changes the period. The slide does not, and a second phase condition fixes it.

// slowness is the profile that lets the period grow where the speed is below its mean. Its mean over time is 1.
func slowness(s *solution, rates, scale []float64) []float64 {
	weights, period := make([]float64, len(s.durations)), s.period()
	for i := range weights {
		within := vector.Row(rates, i, len(rates)/len(weights))
		for at := 0; at < len(within); at += len(scale) {
			weights[i] += scaledNorm(within[at:], scale)
		}
	}
	mean := floats.Dot(weights, s.durations) / period
	for i, speed := range weights {
		weights[i] = 1 / (1 + (speed/mean)*(speed/mean))
	}
	floats.Scale(period/floats.Dot(weights, s.durations), weights)
	return weights
}

// stretched appends the durations for a slide and a stretch, weighted as unknowns.
func (p *problem) stretched(dst []float64, slide, stretch float64) []float64 {
	for i, duration := range p.base.durations {
		dst = append(dst, duration*math.Exp(p.sliding[i]*slide+p.slowness[i]*stretch/stretchWeight))
	}
	return dst
}

// decode sets a solution to what the unknowns stand for, and returns it.
func (p *problem) decode(s *solution, u []float64) *solution {
	at := p.stretchIndex()
	s.turns, s.durations = p.base.turns, p.stretched(slices.Grow(s.durations[:0], len(p.base.durations)), u[at-1], u[at])
	s.states, s.inputs = vector.Zeros(s.states, at-1), append(s.inputs[:0], p.base.inputs...)
	floats.Add(floats.DivTo(s.states, u[:at-1], p.weights[:at-1]), p.base.states)
	for i, parameter := range p.varied {
		s.inputs[parameter.Input] += u[at+1+i] / p.weights[at+1+i]
	}
	return s
}

func (p *problem) Residual(dst, u []float64) {
	p.scheme.residual(dst[:p.slideIndex()], p.decode(&p.current, u), p.units)
	dst[p.slideIndex()], dst[p.stretchIndex()] = floats.Dot(p.anchor, u), floats.Dot(p.phase, u)
}

func (p *problem) Linearize(u, border []float64) newton.Linear { return p.bordered(u, border) }

// bordered is Linearize with a border for each varied parameter.
func (p *problem) bordered(u []float64, borders ...[]float64) newton.Linear {
	p.borders = slices.Grow(p.borders[:0], 2+len(borders))[:2+len(borders)]
	for i, border := range append([][]float64{p.anchor, p.phase}, borders...) {
		p.borders[i] = floats.MulTo(vector.Zeros(p.borders[i], len(u)), border, p.weights)
	}
	solve := p.scheme.linearize(p, p.decode(&p.current, u), p.borders)
	if solve == nil {
		return nil
	}
	return func(x []float64) bool {
		ok := solve(x)
		floats.Mul(x, p.weights)
		return ok
	}
}

func (p *problem) Analyze(u []float64) (*cycle, bool) {
	c := p.scheme.analyze(p, p.decode(&solution{}, u))
	return c, c != nil
}
