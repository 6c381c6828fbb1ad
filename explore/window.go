package explore

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/stat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// margin is the room around what a window is fitted to, as a share of its width.
const margin = 0.25

// fitWindow chooses one if the page has not. It improves on a region that is only a guess, with the run from the initial state and the equilibria.
func (v *view) fitWindow(ctx context.Context) error {
	const still = 1e-4 // the share of the region below which an element gives no scale
	if v.Window != nil || v.recalling() {
		return nil
	}
	if v.system.Size() == 1 {
		return v.fitRates(ctx)
	}
	if v.flow.Region.Source != equilibrium.Chosen && len(v.system.WithoutDetectors().Events) == 0 { // resets may undo a trap
		return nil
	}
	r, err := v.trace(ctx, start{Duration: min(v.Duration, duration(v.system))}, 0, false)
	if err != nil {
		return err
	}
	equilibria, err := v.allEquilibria(ctx)
	for k, element := range []int{v.plane.X, v.plane.Y} {
		values := slices.DeleteFunc(slices.Clone(r.Path[k]), func(x float64) bool { return !finite.Is(x) })
		for _, e := range equilibria {
			values = append(values, e.State[element])
		}
		if len(values) == 0 || v.angles[k] > 0 || v.hasRegion(element) {
			continue
		}
		low, high := floats.Min(values), floats.Max(values)
		if r.failed {
			low, high = max(low, v.plane.Min[k]), min(high, v.plane.Max[k])
		}
		if high-low > still*(v.plane.Max[k]-v.plane.Min[k]) {
			v.plane.Min[k], v.plane.Max[k] = padded(low, high)
		}
	}
	return err
}

func (v *view) hasRegion(element int) bool {
	for _, state := range v.system.States {
		if element -= state.Var.Shape.Size(); element < 0 {
			return state.Region != nil
		}
	}
	return false
}

// fitRates chooses a range that shows the graph of one state's rate, but not its poles.
func (v *view) fitRates(ctx context.Context) error {
	const tail = 0.1
	p, err := v.flow.Sketch(ctx, v.plane)
	if err != nil {
		return err
	}
	rates := []float64{0}
	for _, at := range p.Rate {
		if finite.Is(at[1]) {
			rates = append(rates, at[1])
		}
	}
	slices.Sort(rates)
	low, high := stat.Quantile(tail, stat.Empirical, rates, nil), stat.Quantile(1-tail, stat.Empirical, rates, nil)
	v.plane.Min[1], v.plane.Max[1] = -1, 1
	if low != 0 || high != 0 {
		v.plane.Min[1], v.plane.Max[1] = padded(min(low, 0), max(high, 0))
	}
	return nil
}

// padded adds the margin to a range, and rounds its ends within that.
func padded(low, high float64) (from, to float64) {
	room := margin * (high - low)
	digits := 1 - int(math.Floor(math.Log10(room)))
	return scalar.Round(low-room, digits), scalar.Round(high+room, digits)
}
