package ode

import (
	"math"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// Fixed steps keep to the grid origin + index*dt. A switch, an event or the end cuts a step
// short, and the next one goes on to the grid.

// gridSlack is the share of a time within which another counts as the same point of the grid.
const gridSlack = 8 * epsilon

func (p *plan) slack(t float64) float64 { return gridSlack * (math.Abs(t) + math.Abs(p.start)) }

func (p *plan) gridTime(index float64) float64 { return p.direction*p.start + index*p.Dt }

func (p *plan) gridNode(index node) node { return add(p.origin.node, expr.Scale(p.Dt, index)) }

// fixedStep completes a trial that goes to the next point of the grid, or less far.
func (p *plan) fixedStep(u *updates, s *method.Trial) (accepted, needsGo node) {
	v := &p.steering
	slack := expr.Scale(gridSlack, add(add(abs(s.T), num(p.Dt)), num(math.Abs(p.start))))
	index := add(v.index.node, atMost(p.gridNode(add(v.index.node, one)), add(s.T, slack)))
	point := p.gridNode(add(index, one))
	s.End = choose(atMost(v.until.node, add(point, slack)), v.until.node, point)
	s.Dt = sub(s.End, s.T)
	p.explicit.Try(s, p.field())
	p.addNoise(s)
	u.set(s.Live, v.index, index)
	isFinite := less(s.Next.Norm(), infinity)
	return and(s.Live, isFinite), not(isFinite)
}
