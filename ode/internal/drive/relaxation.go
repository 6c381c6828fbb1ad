package drive

import "github.com/dynsim/dynsim/ode/internal/kernel"

const (
	// worthRelaxing is how many strides of a small system take as long as compiling its relaxation.
	worthRelaxing = 50_000
	// breakEven is the rounds for each block at which relaxation ceases to gain.
	breakEven = 1.6
)

// A relaxation is the kernel for one burst, with the rounds that it may still take before strides would have been faster.
type relaxation struct {
	*kernel.Relaxation
	rounds, began int
}

// relaxationFor returns nil unless a burst is to be relaxed. It depends on nothing before the burst.
func (d *Driver) relaxationFor(steps int) *relaxation {
	const fewestBlocks = 16 // since the first has no good guess
	if l := &d.Lanes[0]; l.Steps < max(worthRelaxing, l.retryFrom) {
		return nil
	}
	r := d.p.Relaxation()
	if r == nil || steps < fewestBlocks*r.Length {
		return nil
	}
	d.scratch = d.Read(d.scratch[:0], 0, r.Guesses...)
	clear(d.scratch)
	d.write(d.scratch, 0, r.Guesses...)
	return &relaxation{r, int(breakEven * float64(steps/r.Length)), d.Lanes[0].Steps}
}

// relax takes as many of some strides as it can in whole blocks, and returns their number.
func (d *Driver) relax(r *relaxation, steps int) int {
	if r == nil || steps < r.Length {
		return 0
	}
	k, blocks := d.compiled(r.Kernel), steps/r.Length
	if k == nil {
		return 0
	}
	d.put(r.Blocks, 0, float64(blocks))
	rounds, finished := d.values.Run(k, r.rounds)
	if !finished {
		d.Lanes[0].retryFrom = retryAfter * r.began
	}
	r.rounds -= rounds
	return (blocks - int(d.get(r.Blocks, 0))) * r.Length
}
