package network

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/dynsim/dynsim/internal/proof/interval"
)

// A Search narrows a region down to small boxes around a network's equilibria, by branch and prune.
type Search struct {
	net     *Network
	region  interval.Box
	outputs interval.Box
	whole   []span
}

// Search prepares the search of a bounded box of states. It returns nil unless the units are few, A is
// invertible, and the activations are defined and bounded in the region.
func (net *Network) Search(region interval.Box) *Search {
	const rounds = 3 // of plain interval iteration, so that the envelopes are fine where the equilibria are
	if len(net.Phi) > maxUnits || net.loop() == nil {
		return nil
	}
	s, loop := &Search{net: net, region: region}, net.loop()
	u := net.C.MulVec(region)
	for range rounds {
		s.outputs = net.ranges(u)
		for k, x := range loop.gain.MulVec(s.outputs).Plus(loop.bias) {
			if x = interval.Intersect(u[k], x); !x.IsEmpty() { // otherwise the search ends at its first box
				u[k] = x
			}
		}
	}
	if !u.Bounded() || !s.outputs.Bounded() {
		return nil
	}
	ranges, envelopes := map[*Activation]interval.Box{}, map[*Activation][2]envelope{}
	for k, phi := range net.Phi {
		ranges[phi] = append(ranges[phi], u[k])
	}
	for phi, all := range ranges {
		envelopes[phi] = [2]envelope{newEnvelope(phi, all.Range(), coarse), newEnvelope(phi, all.Range(), fine)}
	}
	for k, phi := range net.Phi {
		e := envelopes[phi]
		if e[0] == nil {
			return nil
		}
		s.whole = append(s.whole, span{u[k].Lo, u[k].Hi, e[0].within(u[k].Lo, u[k].Hi), e[1]})
	}
	return s
}

// branch narrows a box, and appends its two parts to open if it needs splitting, or the box to small if not.
func (r *relaxation) branch(box []span, open, small *[][]span) {
	switch j, ok := r.narrow(box); {
	case !ok:
	case j < 0:
		*small = append(*small, box)
	default:
		u, other := box[j], slices.Clone(box)
		k := u.cut()
		box[j] = span{u.lo, u.strips[k].start, u.strips[:k], u.finer}
		other[j] = span{u.strips[k].start, u.hi, u.strips[k:], u.finer}
		*open = append(*open, box, other)
	}
}

// Estimate returns about how many boxes the search will take, from random descents (Knuth 1975). It is usually low.
func (s *Search) Estimate() float64 {
	const descents = 64
	r, random, total := newRelaxation(s.net.loop(), s.outputs), rand.New(rand.NewPCG(1, 1)), 0.0
	for range descents {
		var small [][]span
		open := [][]span{slices.Clone(s.whole)}
		for weight := 1.0; len(open) > 0; {
			weight *= float64(len(open))
			total += weight
			box := open[random.IntN(len(open))]
			open = nil
			r.branch(box, &open, &small)
		}
	}
	return total / descents
}

// Run returns boxes of states that between them hold every equilibrium in the region, and how many boxes it examined.
// At a jump an activation may take any value between its limits, so rests on a switch are covered too. It works on all
// cores, and reports whether it finished within the budget and left no more than so many candidates.
func (s *Search) Run(ctx context.Context, budget, most int) (candidates []interval.Box, boxes int, finished bool) {
	const subtrees = 256 // enough to keep many cores busy
	var small [][]span
	open, first := [][]span{slices.Clone(s.whole)}, newRelaxation(s.net.loop(), s.outputs)
	for ; len(open) > 0 && len(open) < subtrees && boxes < budget; boxes++ {
		box := open[0]
		open = open[1:]
		first.branch(box, &open, &small)
	}
	var examined, kept atomic.Int64
	examined.Store(int64(boxes))
	found := make([][][]span, len(open))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, root := range open {
		workers.Go(func() error {
			r := newRelaxation(s.net.loop(), s.outputs)
			for stack := [][]span{root}; len(stack) > 0; {
				if examined.Add(1) > int64(budget) || ctx.Err() != nil {
					return errUnfinished
				}
				box, before := stack[len(stack)-1], len(found[i])
				stack = stack[:len(stack)-1]
				r.branch(box, &stack, &found[i])
				if len(found[i]) > before && kept.Add(1) > int64(most) {
					return errUnfinished
				}
			}
			return nil
		})
	}
	if workers.Wait() != nil {
		return nil, budget, false
	}
	for _, box := range slices.Concat(append(found, small)...) {
		if x := s.states(box); x != nil {
			candidates = append(candidates, x)
		}
	}
	return candidates, int(examined.Load()), true
}

var errUnfinished = errors.New("the search was not finished")

// states returns the part of the region that holds the equilibria of a box of arguments, or nil if none does.
func (s *Search) states(box []span) interval.Box {
	u := make(interval.Box, len(box))
	for k, x := range box {
		u[k] = interval.New(x.lo, x.hi)
	}
	x := s.net.loop().states(s.net.Outputs(u))
	if s.net.Form == Voltage {
		for k, i := range s.net.neurons {
			x[i] = interval.Intersect(x[i], u[k])
		}
	}
	for i := range x {
		if x[i] = interval.Intersect(x[i], s.region[i]); x[i].IsEmpty() {
			return nil
		}
		x[i].Flaws = 0
	}
	return x
}
