// Package portrait finds the lines of a phase portrait: nullclines, streamlines, manifolds and cycles.
package portrait

// A Line is points of a plane, as x and y.
type Line = [][2]float64

// edge is how far outside a window, in its widths, rounding may put a point that is on its edge.
const edge = 1e-9

// A Window is a rectangle of a plane.
type Window struct{ Min, Max [2]float64 }

// shows reports whether a point is in the window, widened on all sides by a share of its width.
func (w Window) shows(p [2]float64, margin float64) bool {
	x, y := (p[0]-w.Min[0])/w.width(0), (p[1]-w.Min[1])/w.width(1)
	return min(x, y) >= -margin && max(x, y) <= 1+margin
}

func (w Window) width(axis int) float64 { return w.Max[axis] - w.Min[axis] }

// point returns the one that lies so many widths from the bottom left corner.
func (w Window) point(p [2]float64) [2]float64 {
	return [2]float64{w.Min[0] + p[0]*w.width(0), w.Min[1] + p[1]*w.width(1)}
}
