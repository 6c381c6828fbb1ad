package ode

// Within returns the run at a time within the step that has led to a row of [Options.OnStep]. The result takes the place
// of the row. It needs the interpolant, which a run keeps if [Options.Every] is positive.
func (r *Row) Within(t float64) *Row {
	o := r.from
	t *= o.in.direction
	return o.rowOf(t, o.stateAt(o.row.State[:0], t))
}
