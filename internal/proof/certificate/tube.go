package certificate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/internal/proof/network"
)

// The two sides to which a neuron can be displaced.
const up, down = 0, 1

func sign(side int) float64 { return float64(1 - 2*side) }

// Tubes proves that large sets of starts reach a ball that is known to attract, for a network of monotone neurons in
// the voltage form. It serves one goroutine.
//
// A sector bound must suppose that every neuron is displaced by the whole radius at once. But a start in a ball displaces
// few neurons by much, and that displacement decays. So write the offset from the equilibrium as
//
//	z(t) = exp(-D t) z(0) + h(t),  with h' = -D h + W psi(z),
//
// and follow a box that holds h for all starts: a reachable tube.
type Tubes struct {
	net      *network.Network
	decays   []float64 // lower bounds on D
	synapses synapses

	last       *tube   // whose tables serve again for the same target
	lastRadius float64 // the equilibria of a network are often alike
	lastFlips  int
}

// NewTubes returns nil if the method does not apply.
func NewTubes(net *network.Network) *Tubes {
	if !net.Additive() {
		return nil
	}
	t, sectors := &Tubes{net: net}, net.Sectors()
	for j, sector := range sectors {
		if !sector.Bounded() || sector.Lo < 0 && sector.Hi > 0 {
			return nil
		}
		t.decays = append(t.decays, -net.A.At(j, j).Hi)
	}
	t.synapses = newSynapses(len(sectors), func(i, j int) interval.Interval {
		return interval.Scale(math.Copysign(1, sectors[j].Lo+sectors[j].Hi), net.B.At(i, j))
	})
	return t
}

const tubeTolerance = 0.03 // of the search for the largest set

// Radius returns that of the largest ball about the target's centre whose runs it proves to reach the target.
func (t *Tubes) Radius(ctx context.Context, target *Ellipsoid) float64 {
	r := t.toward(target)
	radius := largestPassing(ctx, cmp.Or(t.lastRadius, target.Radius), tubeTolerance, func(radius float64) bool {
		return radius <= target.Radius || r.reaches(ctx, starts{centre: target.Centre, radius: radius})
	})
	if radius > target.Radius {
		t.lastRadius = radius
	}
	return max(radius, target.Radius)
}

// Flips returns the most elements of a cue whose signs may be flipped, whichever they are, so that the run is still
// proven to reach the target. It is -1 if that is not proven of the cue itself.
func (t *Tubes) Flips(ctx context.Context, target *Ellipsoid, cue []float64) int {
	r := t.toward(target)
	low, high := -1, len(cue)+1
	for flips, step := min(t.lastFlips, len(cue)), 1; high-low > 1 && ctx.Err() == nil; step *= 3 {
		if r.reaches(ctx, starts{centre: cue, flips: flips}) {
			low, flips = flips, min(flips+step, (flips+high+1)/2)
		} else {
			high, flips = flips, max(flips-step, (low+flips)/2)
		}
	}
	t.lastFlips = max(low, 0)
	return low
}

// starts are the states within a radius of the centre, or else those that differ from it in the signs of some elements.
type starts struct {
	centre []float64
	radius float64
	flips  int
}

// extent bounds their distance from the centre.
func (s starts) extent() float64 {
	return roundUp * (s.radius + 2*math.Sqrt(float64(s.flips))*floats.Norm(s.centre, math.Inf(1)))
}

// A tube follows sets of starts toward one target.
type tube struct {
	*Tubes
	target *Ellipsoid
	grid   []float64 // displacements are rounded up to these
	// Every output may change by this much, which is too little to matter. Saturated neurons then need no work.
	free float64
	// swings[side][j][k] bounds any further change in the output of neuron j when it is displaced by grid[k] or less, and
	// limits[side][j] bounds it for any displacement.
	swings [2][][]float64
	limits [2][]float64

	starts
	remaining float64      // bounds exp(-D t)
	bounds    [2][]float64 // on h and on -h
	rooms     [2][]int     // the points of the grid that the bounds may not pass in this step
}

func (t *Tubes) toward(target *Ellipsoid) *tube {
	// The grid is fine enough near 0 for a box of a few steps to fit in the target, and then grows geometrically.
	const stepsInTarget, growth, points = 32, 1.01, 1500
	if t.last != nil && t.last.target == target {
		return t.last
	}
	n := len(t.decays)
	r := &tube{Tubes: t, target: target, grid: make([]float64, points)}
	t.last = r
	for k := 1; k < points; k++ {
		r.grid[k] = growth*r.grid[k-1] + target.Radius/(stepsInTarget*math.Sqrt(float64(n)))
	}
	const negligible = 0.01 // of the first step of the grid
	r.free = negligible * r.grid[1] * floats.Min(t.decays) / cmp.Or(floats.Max(t.synapses.sums), 1)
	for side := range r.swings {
		r.swings[side], r.bounds[side], r.rooms[side] = make([][]float64, n), make([]float64, n), make([]int, n)
		for j := range n {
			r.limits[side] = append(r.limits[side], r.outputChange(side, j, math.Inf(1)))
		}
	}
	return r
}

// above returns the first point of the grid that is not below a displacement.
func (r *tube) above(displacement float64) int {
	k, _ := slices.BinarySearch(r.grid, roundUp*displacement)
	return k
}

func (r *tube) outputChange(side, j int, displacement float64) float64 {
	rest := interval.Around(r.target.Centre[j], r.target.Error)
	moved := interval.Add(rest, interval.Point(sign(side)*displacement))
	if change := interval.Sub(r.net.Phi[j].Value(moved), r.net.Phi[j].Value(rest)); change.Bounded() {
		return max(change.Mag()-r.free, 0)
	}
	return math.Inf(1)
}

// swing returns the table of a neuron up to point k of the grid. It is shorter if the neuron saturates, and its last
// entry then holds for all that follow.
func (r *tube) swing(side, j, k int) []float64 {
	const saturated = 0.99
	table, limit := r.swings[side][j], r.limits[side][j]
	for len(table) <= k && (len(table) == 0 || table[len(table)-1] < limit) {
		change := r.outputChange(side, j, r.grid[len(table)])
		if !(change < saturated*limit) {
			change = limit
		}
		table = append(table, change)
	}
	r.swings[side][j] = table
	return table[:min(k+1, len(table))]
}

// reaches reports whether every run from the starts is proven to enter the target.
func (r *tube) reaches(ctx context.Context, s starts) bool {
	// Steps are a fraction of the shortest time constant, and later of the time so far.
	const maxSteps, firstStep, laterStep = 400, 0.02, 0.05
	const decayed = 0.01 // of the box: one neuron that drives many others can swell it long after the starts have shrunk
	n, extent := len(r.decays), s.extent()
	r.starts, r.remaining = s, 1
	for side, bounds := range r.bounds {
		for j, x := range s.centre {
			bounds[j] = roundUp * (max(sign(side)*(x-r.target.Centre[j]), 0) + r.target.Error)
		}
	}
	drives := [2][]float64{make([]float64, n), make([]float64, n)}
	if !r.makeRoom(drives, 0) {
		return false
	}
	first, knapsacks := r.width(), newKnapsacks(r.synapses, r.free, r.offers)
	drives = knapsacks.bound()
	for i, time, before := 0, 0.0, first; i < maxSteps && ctx.Err() == nil; i++ {
		width := r.width()
		if roundUp*(r.remaining*extent+width+r.target.Error) < r.target.Radius {
			return true
		}
		// It is hopeless if the box still grows when the starts have decayed, as it then feeds on itself.
		if width > before && r.remaining*(first+extent) < decayed*width {
			return false
		}
		step := max(firstStep/floats.Max(r.decays), laterStep*time)
		if !r.makeRoom(drives, step) {
			return false
		}
		drives, before = knapsacks.bound(), width
		time += r.advance(drives, step)
	}
	return false
}

// width bounds the length of h.
func (r *tube) width() float64 {
	sum := 0.0
	for j, rise := range r.bounds[up] {
		bound := max(rise, r.bounds[down][j])
		sum += bound * bound
	}
	return math.Sqrt(sum)
}

// makeRoom guesses from the last drives how far h will grow in a step. It fails if that, with the starts, leaves the grid.
func (r *tube) makeRoom(drives [2][]float64, step float64) bool {
	const spare = 1.2
	last := len(r.grid) - 1
	for side, bounds := range r.bounds {
		for i, h := range bounds {
			r.rooms[side][i] = r.above(h+spare*step*max(drives[side][i]-r.decays[i]*h, 0)) + 1
		}
		if room := slices.Max(r.rooms[side]); room > last || r.above(r.grid[room]+r.extent()) > last {
			return false
		}
	}
	return true
}

// advance takes the longest step, up to the given one, that keeps h within its room, where the drives hold. Euler's
// explicit step bounds what grows from above, and his implicit step what decays.
func (r *tube) advance(drives [2][]float64, step float64) float64 {
	const safety = 0.99
	for side, bounds := range r.bounds {
		for i, h := range bounds {
			if growth := drives[side][i] - r.decays[i]*h; !(growth <= 0) {
				step = min(step, safety*(r.grid[r.rooms[side][i]]-h)/growth)
			}
		}
	}
	for side, bounds := range r.bounds {
		for i, h := range bounds {
			drive, decay := drives[side][i], r.decays[i]
			bounds[i] = roundUp * max(h+step*(drive-decay*h), (h+step*drive)/(1+step*decay))
		}
	}
	r.remaining *= roundUp / (1 + step*floats.Min(r.decays))
	return step
}

// offers appends all that the box and the starts can do to the output of neuron j on one side, by rising cost.
func (r *tube) offers(dst []offer, side, j int) []offer {
	if r.limits[side][j] == 0 {
		return append(dst, offer{})
	}
	room, size := r.rooms[side][j], r.remaining*r.radius
	if r.flips > 0 {
		size = r.remaining * max(-2*sign(side)*r.centre[j], 0)
	}
	swing := r.swing(side, j, r.above(r.grid[room]+size))
	dst = append(dst, offer{swing[min(room, len(swing)-1)], 0})
	switch {
	case size == 0 || swing[len(swing)-1] == 0:
	case r.flips > 0:
		dst = append(dst, offer{swing[len(swing)-1], 1 / float64(r.flips)})
	default:
		for k := room + 1; k < len(swing); k++ {
			if swing[k] == 0 {
				continue
			}
			share := (r.grid[k-1] - r.grid[room]) / (roundUp * size) // the least that leads past point k - 1
			dst = append(dst, offer{swing[k], share * share})
		}
	}
	return dst
}
