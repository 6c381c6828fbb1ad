package shadow

import "math"

// A history is what a run's elements have done so far, which decides how they are perturbed.
// Elements with the same history are perturbed alike, and one that has never moved is not
// at all, so a run that starts exactly in a symmetry or at an equilibrium keeps to it.
type history struct {
	run       []Checkpoint
	seen      int // checkpoints
	low, high []float64
	hashes    []uint64
}

func newHistory(run []Checkpoint) *history {
	size := len(run[0].State)
	return &history{run: run, low: make([]float64, size), high: make([]float64, size), hashes: make([]uint64, size)}
}

// include takes in the run up to checkpoint k.
func (h *history) include(k int) {
	const golden = 0x9E3779B97F4A7C15 // Knuth's multiplicative hash
	if h.seen == 0 || h.seen > k+1 {
		h.seen = 0
		copy(h.low, h.run[0].State)
		copy(h.high, h.run[0].State)
		clear(h.hashes)
	}
	for ; h.seen <= k; h.seen++ {
		for j, x := range h.run[h.seen].State {
			h.low[j], h.high[j] = min(h.low[j], x), max(h.high[j], x)
			h.hashes[j] = (h.hashes[j] ^ h.hashes[j]>>32 ^ math.Float64bits(math.Abs(x))) * golden
		}
	}
}

// perturb moves each element of x by about a share of itself. It moves toward the middle of
// the values that the run has had up to checkpoint k, and so stays within the rates' domain.
func (h *history) perturb(x []float64, k int, share float64, elements []*Part) {
	h.include(k)
	for j := range x {
		if h.low[j] < h.high[j] && !elements[j].Steady {
			factor := 0.5 + float64(h.hashes[j]>>11)/(1<<53)
			x[j] += math.Copysign(factor*share*x[j], (h.low[j]+h.high[j])/2-x[j])
		}
	}
}
