package basin

import "math"

// An index finds a ball that holds a state, without looking at all of them. It is a k-d tree (Bentley, 1975) of their
// centres, in which a search goes down both sides of a split that a ball may reach across. Its zero value is empty.
type index struct {
	balls []indexed // of a leaf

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

const leafSize = 8

func (b indexed) reach(axis int) float64 { return b.trap.radius * b.trap.metric.Unit[axis] }

// reduced returns an angle as one from 0 to its period, and any other value as it is.
func reduced(value, period float64) float64 {
	if period == 0 {
		return value
	}
	return value - period*math.Floor(value/period)
}

func (n *index) insert(b indexed) {
	for n.below != nil {
		n.reach = max(n.reach, b.reach(n.axis))
		if reduced(b.centre[n.axis], n.period) <= n.split {
			n = n.below
		} else {
			n = n.above
		}
	}
	if n.balls = append(n.balls, b); len(n.balls)%leafSize == 0 {
		n.divide()
	}
}

// divide splits a leaf across the axis on which its centres spread furthest, for the size of its first ball.
func (n *index) divide() {
	balls, widest := n.balls, 0.0
	for axis := range balls[0].centre {
		low, high := math.Inf(1), math.Inf(-1)
		period := 0.0
		if periods := balls[0].trap.metric.Period; periods != nil {
			period = periods[axis]
		}
		for _, b := range balls {
			at := reduced(b.centre[axis], period)
			low, high = min(low, at), max(high, at)
		}
		if middle, spread := (low+high)/2, (high-low)/balls[0].reach(axis); spread > widest && middle < high {
			n.axis, n.period, n.split, widest = axis, period, middle, spread
		}
	}
	if widest == 0 {
		return
	}
	n.balls, n.below, n.above = nil, &index{}, &index{}
	for _, b := range balls {
		n.insert(b)
	}
}

// find returns the label of a ball that holds x, or Pending.
func (n *index) find(x []float64) Label {
	for n.below != nil {
		near, far, at := n.below, n.above, reduced(x[n.axis], n.period)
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
	for i := range n.balls {
		if b := &n.balls[i]; b.trap.metric.Within(x, b.centre, b.trap.radius) {
			return b.label
		}
	}
	return Pending
}
