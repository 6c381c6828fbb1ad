package basin

import "math"

// An index finds a ball that holds a state, without looking at all of them. It is a k-d tree (Bentley, 1975) of their
// centres, in which a search goes down both sides of a split that a ball may reach across. Its zero value is empty.
type index struct {
	balls []indexed // of a leaf, which has several only if they share a centre

	below, above *index
	axis         int
	split        float64
	period       float64 // of the axis, or 0
	reach        float64 // the largest radius along the axis, of all balls beneath
}

// indexed is one ball of a trap.
type indexed struct {
	centre []float64
	trap   *trap
	label  Label
}

// place returns where a state lies on the axis, with an angle from 0 to its period.
func (n *index) place(x []float64) float64 {
	if n.period == 0 {
		return x[n.axis]
	}
	return x[n.axis] - n.period*math.Floor(x[n.axis]/n.period)
}

// insert splits a leaf across the axis on which its centre is furthest from the new one.
func (n *index) insert(b indexed) {
	metric := b.trap.metric
	for n.below != nil {
		if n.reach = max(n.reach, b.trap.radius*metric.Unit[n.axis]); n.place(b.centre) <= n.split {
			n = n.below
		} else {
			n = n.above
		}
	}
	n.balls = append(n.balls, b)
	balls, widest := n.balls, 0.0
	for axis, unit := range metric.Unit {
		across := index{axis: axis, period: metric.PeriodOf(axis)}
		one, other := across.place(balls[0].centre), across.place(b.centre)
		if across.split = (one + other) / 2; math.Abs(one-other)/unit > widest && across.split < max(one, other) {
			*n, widest = across, math.Abs(one-other)/unit
		}
	}
	if widest > 0 {
		n.below, n.above = &index{}, &index{}
		for _, ball := range balls {
			n.insert(ball)
		}
	}
}

// find returns the label of a ball that holds x, or Pending.
func (n *index) find(x []float64) Label {
	for n.below != nil {
		near, far, at := n.below, n.above, n.place(x)
		if at > n.split {
			near, far = far, near
		}
		if math.Abs(at-n.split) <= n.reach || n.period > 0 && min(at, n.period-at) <= n.reach {
			if label := near.find(x); label != Pending {
				return label
			}
			near = far
		}
		n = near
	}
	for _, b := range n.balls {
		if b.trap.metric.Within(x, b.centre, b.trap.radius) {
			return b.label
		}
	}
	return Pending
}
