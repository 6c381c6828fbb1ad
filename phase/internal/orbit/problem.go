package orbit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/continuation"
)

// Weights of the unknowns beside the states. With the longest step they bound how much one step changes.
const (
	stretchWeight   = 0.4 // for the logarithm of the period
	parameterWeight = 4   // for a share of a parameter's range
)

// mostGlobals is the most unknowns beside the states: the slide, the stretch and two parameters.
const mostGlobals = 4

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

// ownSizes is how many times its own size an element's unit may be.
const ownSizes = 100

// ownUnit returns a unit in which the tolerances are relative ones for element j in an interval, and not very tight.
func (s *solution) ownUnit(i, j int) float64 {
	return ownSizes * max(math.Abs(s.node(i)[j]), math.Abs(s.end(i, j)))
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

func scaledNorm(x, scale []float64) float64 {
	sum := 0.0
	for j, unit := range scale {
		sum += (x[j] / unit) * (x[j] / unit)
	}
	return math.Sqrt(sum)
}

// origin returns the unknowns of the base.
func (p *problem) origin() []float64 { return make([]float64, len(p.weights)) }

// axis returns the direction of a varied parameter among the unknowns.
func (p *problem) axis(parameter int) []float64 {
	direction := p.origin()
	direction[p.stretchIndex()+1+parameter] = 1
	return direction
}

func (p *problem) stretchAxis() []float64 { return p.axis(-1) }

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

func (p *problem) Linearize(u, border []float64) continuation.Solver { return p.bordered(u, border) }

// bordered is Linearize with a border for each varied parameter.
func (p *problem) bordered(u []float64, borders ...[]float64) continuation.Solver {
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

func (p *problem) Analyze(u, _ []float64) (*cycle, bool) {
	c := p.scheme.analyze(p, p.decode(&solution{}, u))
	return c, c != nil
}

// carry restates a direction at u among the unknowns of the next problem, whose base is the same cycle from a later
// start. It takes a short way along the direction, and puts that orbit on the next mesh. It returns nil if that fails.
func (p *problem) carry(direction, u []float64, next *problem, start float64) []float64 {
	const way = 1e-5 // far above the error of an integrator, and short enough to be straight
	ahead := p.decode(&p.current, vector.Moved(u, way, direction))
	stretch := math.Log(ahead.period() / next.base.period())
	moved := transfer(p.scheme, ahead, start, next.stretched(nil, 0, stretch*stretchWeight))
	if moved == nil {
		return nil
	}
	carried := moved.states
	floats.Sub(carried, next.base.states)
	carried = append(carried, 0, stretch)
	for _, parameter := range next.varied {
		carried = append(carried, ahead.inputs[parameter.Input]-next.base.inputs[parameter.Input])
	}
	floats.Mul(carried, next.weights)
	next.across(carried)
	return carried
}

// across makes a direction meet the phase condition, with the length 1.
func (p *problem) across(direction []float64) {
	floats.AddScaled(direction, -floats.Dot(direction, p.phase), p.phase)
	floats.Scale(1/math.Sqrt(vector.Dot(direction, direction)), direction)
}
