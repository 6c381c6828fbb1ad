package symmetry_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/phase/internal/symmetry"
)

// network returns the symmetries of x' = -x + W f(x) on [-1/2, 1/2].
func network(n int, weight func(i, j int) float64, f func(float64) float64) *symmetry.Group {
	rate := func(dst, x []float64, _ int) {
		for i := range dst {
			dst[i] = -x[i]
			for j, v := range x {
				dst[i] += weight(i, j) * f(v)
			}
		}
	}
	return symmetry.Find(rate, slices.Repeat([]float64{-0.5}, n), slices.Repeat([]float64{0.5}, n), nil)
}

func generic(n int) []float64 {
	x, random := make([]float64, n), rand.New(rand.NewPCG(3, 3))
	for i := range x {
		x[i] = random.Float64() - 0.5
	}
	return x
}

func cosine(i, j int) float64 { return math.Cos(2 * math.Pi * float64(i-j) / 12) }

func TestTheOrdersOfKnownGroups(t *testing.T) {
	relu := func(x float64) float64 { return max(x, 0) }
	next := func(i, j int) float64 { return float64(max(0, 1-(j-i+11)%12)) }
	noise := generic(144)
	for name, c := range map[string]struct {
		weight func(i, j int) float64
		f      func(float64) float64
		order  float64
	}{
		"all to all":           {func(int, int) float64 { return 1 }, math.Exp, 479001600},
		"all to all, odd":      {func(int, int) float64 { return 1 }, math.Tanh, 2 * 479001600},
		"ring":                 {cosine, math.Exp, 24},
		"rectified ring":       {cosine, relu, 24},
		"directed ring, odd":   {next, math.Tanh, 24},
		"two cliques":          {func(i, j int) float64 { return float64((i + j) % 2) }, math.Exp, 2 * 720 * 720},
		"random":               {func(i, j int) float64 { return noise[12*i+j] }, math.Exp, 1},
		"random, odd":          {func(i, j int) float64 { return noise[12*i+j] }, math.Tanh, 2},
		"ring with a tiny bug": {func(i, j int) float64 { return cosine(i, j) + 1e-7*noise[12*i+j] }, math.Exp, 1},
	} {
		if _, order := network(12, c.weight, c.f).Isotropy(1e-9, generic(12)); order != c.order {
			t.Errorf("%s: %g symmetries, want %g", name, order, c.order)
		}
	}
}

func TestABumpOnARing(t *testing.T) {
	g := network(12, cosine, math.Exp)
	bump := func(centre float64) (x []float64) {
		for i := range 12 {
			x = append(x, math.Cos(2*math.Pi*(float64(i)-centre)/12)/3)
		}
		return x
	}
	for centre, dimension := range map[float64]int{2: 7, 2.5: 6} {
		if subspace, images := g.Isotropy(1e-9, bump(centre)); subspace.Dimension() != dimension || images != 12 || countImages(g, bump(centre)) != 12 {
			t.Errorf("at %g: the subspace is %v, with %g images", centre, subspace, images)
		}
	}
	shuffled := bump(2)
	shuffled[0], shuffled[1] = shuffled[1], shuffled[0]
	if !g.Equivalent(bump(0.2), bump(6.8), 1e-9) || g.Equivalent(bump(0), bump(0.5), 1e-9) || g.Equivalent(bump(2), shuffled, 1e-9) {
		t.Error("the wrong bumps are equivalent")
	}
}

// countImages applies the generators to a state until they give no new one.
func countImages(g *symmetry.Group, x []float64) int {
	images := [][]float64{x}
	for k := 0; k < len(images); k++ {
		for _, generator := range g.Generators {
			next := generator.Apply(images[k])
			if !slices.ContainsFunc(images, func(y []float64) bool { return floats.EqualApprox(y, next, 1e-9) }) {
				images = append(images, next)
			}
		}
	}
	return len(images)
}
