package ode

import "github.com/dynsim/dynsim/expr"

// Leaving native code for each call of a small Go function costs more than the arithmetic
// of a stage, so such a function takes its whole steps in Go.

// smallFunction returns the Go function that is the whole system, or nil.
func (p *plan) smallFunction() *expr.Routine {
	call := p.rates[0]
	if len(p.rates) > 1 || p.size > 32 || p.noise != nil || p.gauges != nil ||
		call.Op != expr.OpCall || len(call.Args) != 2 || call.Args[0] != p.t.node || call.Args[1] != p.x[0].node {
		return nil
	}
	return call.Routine
}

func (in *Integrator) stridesInGo(i, steps int) {
	m, n := in.explicit, in.size
	if in.workspace == nil {
		in.workspace = make([]float64, 4*n+1)
	}
	x, y, k, sum, t := in.read(in.workspace[:0], in.x, i), in.workspace[n:][:n], in.workspace[2*n:][:n], in.workspace[3*n:][:n], in.workspace[4*n:]
	x = x[:n]
	// In each table with a fixed step, a stage looks only at the one before.
	var stages [4]struct{ lead, share float64 }
	for j := range m.last {
		stages[j].lead, stages[j].share = in.Dt*m.a[j+1][j], in.Dt*m.a[m.last][j]
	}
	f, index, args := in.function.Run, in.get(in.control.index, i), [][]float64{t, y}
	copy(y, x)
	copy(sum, x)
	for range steps {
		start := in.gridTime(index)
		t[0] = start
		for _, stage := range stages[:m.last-1] {
			f(k, args)
			for j, rate := range k {
				y[j] = x[j] + stage.lead*rate
				sum[j] += stage.share * rate
			}
			t[0] = start + stage.lead
		}
		f(k, args)
		share := stages[m.last-1].share
		for j, rate := range k {
			next := sum[j] + share*rate
			x[j], y[j], sum[j] = next, next, next
		}
		index++
	}
	in.write(in.x, i, x)
	in.put(in.control.index, i, index)
}

// strides takes whole steps in every lane.
func (in *Integrator) strides(steps int) {
	if in.function == nil {
		in.execute(in.stride, steps)
		return
	}
	in.eachLane(func(i int, l *lane) {
		if l.moving() {
			in.stridesInGo(i, steps)
		}
	})
}
