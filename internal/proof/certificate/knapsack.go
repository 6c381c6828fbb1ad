package certificate

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/dynsim/dynsim/internal/proof/interval"
)

// Weights and prices are rounded to bins, which are powers of the fourth root of 2.
const (
	binsPerOctave = 4
	priceBins     = 28 * binsPerOctave
)

func binAbove(x float64) int   { return int(math.Ceil(binsPerOctave * math.Log2(roundUp*x))) }
func binValue(bin int) float64 { return math.Exp2(float64(bin) / binsPerOctave) }

// synapses lists the weights out of each neuron, the largest first.
type synapses struct {
	out     [][]synapse
	sums    []float64 // of the sizes of those into each neuron
	largest float64
}

// A port is twice the number of a neuron, plus one of its sides.
type synapse struct {
	size float64
	port int32 // that a rise of the source drives
	bin  int32 // above the size
}

func newSynapses(n int, weight func(target, source int) interval.Interval) synapses {
	s := synapses{out: make([][]synapse, n), sums: make([]float64, n), largest: interval.Underflow}
	for source := range n {
		for target := range n {
			w := weight(target, source)
			for side, size := range [2]float64{w.Hi, -w.Lo} {
				if size > 0 {
					s.out[source] = append(s.out[source], synapse{size, int32(2*target + side), int32(binAbove(size))})
					s.sums[target], s.largest = s.sums[target]+size, max(s.largest, size)
				}
			}
		}
		slices.SortFunc(s.out[source], func(a, b synapse) int { return cmp.Compare(b.bin, a.bin) })
	}
	return s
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
	free     float64 // a gain that every neuron has beside its offer
	offers   func(dst []offer, side, neuron int) []offer

	prices    []int32            // bins, for each port
	lowest    int                // the bin of the first price per weight in the tables
	perWeight [priceBins]float64 // those prices. The first stands for all lower ones, so it is 0
	scratch   []offer
}

func newKnapsacks(s synapses, free float64, offers func(dst []offer, side, neuron int) []offer) *knapsacks {
	k := &knapsacks{synapses: s, free: free, offers: offers}
	gain, ports := interval.Underflow, 2*len(s.out)
	for port := range ports {
		k.scratch = offers(k.scratch[:0], port%2, port/2)
		gain = max(gain, k.scratch[len(k.scratch)-1].gain)
	}
	k.lowest = binAbove(min(gain, 1/interval.Underflow)) - priceBins/2
	for bin := 1; bin < priceBins; bin++ {
		k.perWeight[bin] = binValue(k.lowest + bin)
	}
	k.prices = slices.Repeat([]int32{int32(binAbove(s.largest) + k.lowest + priceBins/2)}, ports)
	for stride := priceBins / 4; stride > 2; stride = (stride + 1) / 2 {
		k.solve(int32(stride)) // a bisection
	}
	return k
}

// bound returns the bounds on the drives upward and downward.
func (k *knapsacks) bound() [2][]float64 { return k.solve(1) }

// solve evaluates the duals, and then moves each price by a stride toward that at which the whole budget is spent.
func (k *knapsacks) solve(stride int32) (drives [2][]float64) {
	totals := make([]offer, len(k.prices))
	var table [priceBins]offer
	cheapest, greatest := slices.Min(k.prices), 0.0
	for source := range totals {
		side, neuron := source%2, source/2
		k.scratch = k.offers(k.scratch[:0], side, neuron)
		hull, out := upperHull(k.scratch), k.synapses.out[neuron]
		if hull[len(hull)-1].gain == 0 {
			continue
		}
		greatest = max(greatest, hull[len(hull)-1].gain)
		k.tabulate(&table, hull)
		if tooDear := slices.Index(table[:], offer{}); tooDear >= 0 { // so weak synapses buy nothing
			out = out[:sort.Search(len(out), func(i int) bool { return int(cheapest-out[i].bin)-k.lowest >= tooDear })]
		}
		k.spread(totals, &table, out, int32(side))
	}
	free := k.free + (roundUp-1)*greatest // for rounding in the hulls and the tables
	for port, total := range totals {
		gain := total.gain + free*k.synapses.sums[port/2]
		drives[port%2] = append(drives[port%2], roundUp*(gain+binValue(int(k.prices[port]))))
		if total.cost > 1 {
			k.prices[port] += stride
		} else {
			k.prices[port] -= stride
		}
	}
	return drives
}

// spread adds a neuron's best offer on one side to the total of each port that it drives.
func (k *knapsacks) spread(totals []offer, table *[priceBins]offer, out []synapse, side int32) {
	prices, lowest := k.prices[:len(totals)], int32(k.lowest)
	for _, s := range out {
		port := s.port ^ side
		best := &table[min(max(prices[port]-s.bin-lowest, 0), priceBins-1)]
		totals[port].gain += s.size * best.gain
		totals[port].cost += best.cost
	}
}

// tabulate finds the best offer at each price per weight, with its gain net of that price.
func (k *knapsacks) tabulate(table *[priceBins]offer, hull []offer) {
	best := len(hull) - 1
	for bin, price := range k.perWeight {
		for best > 0 && hull[best].gain-hull[best-1].gain <= price*(hull[best].cost-hull[best-1].cost) {
			best--
		}
		table[bin] = offer{hull[best].gain - price*hull[best].cost, hull[best].cost}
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
