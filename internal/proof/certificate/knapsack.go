package certificate

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/internal/proof/interval"
)

// Weights and prices are rounded to bins, which are powers of the fourth root of 2.
const (
	binsPerOctave = 4
	priceBins     = 28 * binsPerOctave
)

func binAbove(x float64) int   { return int(math.Ceil(binsPerOctave * math.Log2(roundUp*x))) }
func binValue(bin int) float64 { return math.Exp2(float64(bin) / binsPerOctave) }

// synapses lists the weights out of each neuron.
type synapses [][]synapse

type synapse struct {
	size    float64
	target  int32
	bin     int16 // above the size
	reverse uint8 // 1 if a rise of the source lowers the target
}

func (s synapses) connect(target, source int, weight interval.Interval) {
	for reverse, size := range [2]float64{weight.Hi, -weight.Lo} {
		if size > 0 {
			s[source] = append(s[source], synapse{size, int32(target), int16(binAbove(size)), uint8(reverse)})
		}
	}
}

// An offer is a change in a neuron's output, and the share of a common budget that it costs.
type offer struct{ gain, cost float64 }

// knapsacks bound the most that the neurons can drive each of them up or down, when each takes one of its offers and
// their costs sum to 1 at most. That is a multiple-choice knapsack problem. For any price p >= 0, its Lagrangian dual
//
//	p + sum_j max over the offers of (weight_j gain - p cost)
//
// is an upper bound. So the prices need only be good guesses, and they follow the offers as those change.
type knapsacks struct {
	synapses synapses
	offers   func(dst []offer, side, neuron int) []offer

	prices    [2][]int           // bins, for each side and neuron
	lowest    int                // the bin of the first price per weight in the tables
	perWeight [priceBins]float64 // those prices. The first stands for all lower ones, so it is 0
	scratch   []offer
}

func newKnapsacks(s synapses, offers func(dst []offer, side, neuron int) []offer) *knapsacks {
	k := &knapsacks{synapses: s, offers: offers}
	gain, weight := interval.Underflow, interval.Underflow
	for j, out := range s {
		for side := range k.prices {
			k.scratch = offers(k.scratch[:0], side, j)
			gain = max(gain, k.scratch[len(k.scratch)-1].gain)
		}
		for _, synapse := range out {
			weight = max(weight, synapse.size)
		}
	}
	k.lowest = binAbove(min(gain, 1/interval.Underflow)) - priceBins/2
	for bin := 1; bin < priceBins; bin++ {
		k.perWeight[bin] = binValue(k.lowest + bin)
	}
	for side := range k.prices {
		k.prices[side] = slices.Repeat([]int{binAbove(weight) + k.lowest + priceBins/2}, len(s))
	}
	for stride := priceBins / 4; stride > 2; stride = (stride + 1) / 2 {
		k.solve(stride) // a bisection
	}
	return k
}

// bound returns the bounds on the drives upward and downward.
func (k *knapsacks) bound() [2][]float64 { return k.solve(1) }

// solve evaluates the duals, and then moves each price by a stride toward that at which the whole budget is spent.
func (k *knapsacks) solve(stride int) (drives [2][]float64) {
	totals := make([][2]offer, len(k.synapses))
	var tables [2][priceBins]offer
	for j, out := range k.synapses {
		k.tabulate(&tables[up], up, j)
		k.tabulate(&tables[down], down, j)
		for _, s := range out {
			total, shift := &totals[s.target], int(s.bin)+k.lowest
			rise := tables[s.reverse&1][min(max(k.prices[up][s.target]-shift, 0), priceBins-1)]
			fall := tables[^s.reverse&1][min(max(k.prices[down][s.target]-shift, 0), priceBins-1)]
			total[up] = offer{total[up].gain + s.size*rise.gain, total[up].cost + rise.cost}
			total[down] = offer{total[down].gain + s.size*fall.gain, total[down].cost + fall.cost}
		}
	}
	for side, prices := range k.prices {
		for i, total := range totals {
			drives[side] = append(drives[side], roundUp*(total[side].gain+binValue(prices[i])))
			if total[side].cost > 1 {
				prices[i] += stride
			} else {
				prices[i] -= stride
			}
		}
	}
	return drives
}

// tabulate finds a neuron's best offer at each price per weight, with its gain net of that price.
func (k *knapsacks) tabulate(table *[priceBins]offer, side, neuron int) {
	k.scratch = k.offers(k.scratch[:0], side, neuron)
	hull := upperHull(k.scratch)
	best := len(hull) - 1
	slack := (roundUp - 1) * hull[best].gain // for rounding, here and in the hull
	for bin, price := range k.perWeight {
		for best > 0 && hull[best].gain-hull[best-1].gain <= price*(hull[best].cost-hull[best-1].cost) {
			best--
		}
		table[bin] = offer{hull[best].gain - price*hull[best].cost + slack, hull[best].cost}
	}
}

// upperHull keeps those of the offers, sorted by cost, that are best at some price (Andrew's monotone chain).
func upperHull(offers []offer) []offer {
	hull := offers[:1]
	for _, next := range offers[1:] {
		if next.gain <= hull[len(hull)-1].gain {
			continue
		}
		for last := len(hull) - 1; last > 0; last-- {
			a, b := hull[last-1], hull[last]
			if (b.gain-a.gain)*(next.cost-a.cost) > (next.gain-a.gain)*(b.cost-a.cost) {
				break
			}
			hull = hull[:last]
		}
		hull = append(hull, next)
	}
	return hull
}
