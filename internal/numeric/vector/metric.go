package vector

import "math"

// A Metric is the maximum norm, with each element in its own unit. Angles are compared the short way round.
type Metric struct {
	Unit []float64
	// Period is that of each element, or 0 for one that is no angle. It is nil if there are no angles.
	Period []float64
}

// PeriodOf returns that of an element, or 0 if it is no angle.
func (m Metric) PeriodOf(i int) float64 {
	if m.Period == nil {
		return 0
	}
	return m.Period[i]
}

// Gap returns x - y for the element i.
func (m Metric) Gap(i int, x, y float64) float64 {
	if m.PeriodOf(i) == 0 {
		return x - y
	}
	return x - y - m.Period[i]*math.RoundToEven((x-y)/m.Period[i])
}

// Difference returns x - y.
func (m Metric) Difference(x, y []float64) []float64 {
	d := make([]float64, len(x))
	for i := range d {
		d[i] = m.Gap(i, x[i], y[i])
	}
	return d
}

// Norm returns the size of a rate or a displacement, in which whole turns count.
func (m Metric) Norm(v []float64) (norm float64) {
	for i, unit := range m.Unit {
		norm = max(norm, math.Abs(v[i])/unit)
	}
	return norm
}

// Distance returns that between two states.
func (m Metric) Distance(x, y []float64) (distance float64) {
	for i, unit := range m.Unit {
		distance = max(distance, math.Abs(m.Gap(i, x[i], y[i]))/unit)
	}
	return distance
}

// Within is Distance(x, y) <= radius, but stops at the first element that is too far.
func (m Metric) Within(x, y []float64, radius float64) bool {
	for i, unit := range m.Unit {
		if !(math.Abs(m.Gap(i, x[i], y[i])) <= radius*unit) {
			return false
		}
	}
	return true
}
