package explore

import (
	"cmp"
	"hash/crc32"
	"math"
	"slices"

	"github.com/dynsim/dynsim/phase"
)

// colours returns the colour of each attractor, and the palette with them in it. The closest pairs of an old and a new
// attractor match first. In an unchanged system they must coincide.
func (v *view) colours(attractors []phase.Attractor) ([]phase.Label, palette) {
	const coincide = 0.05 // of the region, which leaves room for the ragged extent of chaos
	type pair struct {
		attractor, colour int
		distance          float64
	}
	var pairs []pair
	region := v.flow.View(v.plane.X, v.plane.Y)
	variant, extents := crc32.ChecksumIEEE([]byte(v.key)), make([][4]float64, len(attractors))
	for i, a := range attractors {
		x, y := a.Orbit.Column(v.plane.X), a.Orbit.Column(v.plane.Y)
		extents[i] = [4]float64{slices.Min(x), slices.Min(y), slices.Max(x), slices.Max(y)}
		for colour, old := range v.Palette {
			if distance := distanceIn(region, extents[i], old.Extent); old.Variant != variant || distance < coincide {
				pairs = append(pairs, pair{i, colour, distance})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(a.distance, b.distance) })
	colours, taken := slices.Repeat([]phase.Label{phase.Pending}, len(attractors)), make([]bool, len(v.Palette))
	for _, p := range pairs {
		if colours[p.attractor] == phase.Pending && !taken[p.colour] {
			colours[p.attractor], taken[p.colour] = phase.Label(p.colour), true
		}
	}
	next := slices.Clone(v.Palette)
	for i := range colours {
		if colours[i] == phase.Pending {
			colours[i], next = phase.Label(len(next)), append(next, swatch{})
		}
		next[colours[i]] = swatch{extents[i], variant}
	}
	return colours, next[:min(len(next), mostColours)]
}

// distanceIn compares two extents, in widths of a region.
func distanceIn(region phase.View, a, b [4]float64) (distance float64) {
	for i := range a {
		distance = max(distance, math.Abs(a[i]-b[i])/(region.Max[i%2]-region.Min[i%2]))
	}
	return distance
}
