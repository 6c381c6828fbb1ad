package figure

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/spectrum"
)

// Spectra draws power spectra under their names, on a logarithmic scale, over the frequencies that hold their power.
func Spectra(names []string, spectra []spectrum.Curve) *Panel {
	const share, beyond = 0.98, 3 // the axis goes so many times as far as this share of the variance
	const depth = 1e-8            // and down to this share of the highest peak: what is lower is the solver's error
	p := curves("frequency", "power density", names, spectra, func(c spectrum.Curve) int {
		sums := floats.CumSum(make([]float64, len(c.Values)), c.Values)
		return beyond * (1 + slices.IndexFunc(sums, func(sum float64) bool { return sum >= share*sums[len(sums)-1] }))
	})
	p.Y.Log = true
	if peak := p.Y.data.high; p.Y.data.low < depth*peak {
		p.Y.Min, p.Y.Max = depth*peak, 2*peak
	}
	return p
}

// Autocorrelations draws them under their names, over some times the lag at which they first fall to 1/e.
func Autocorrelations(names []string, correlations []spectrum.Curve) *Panel {
	const beyond = 20 // about four periods of an oscillation
	return curves("lag", "autocorrelation", names, correlations, func(c spectrum.Curve) int {
		if fallen := slices.IndexFunc(c.Values, func(x float64) bool { return x < 1/math.E }); fallen >= 0 {
			return beyond * fallen
		}
		return len(c.Values)
	})
}

// curves draws each as far as the one that needs the most values.
func curves(xLabel, yLabel string, names []string, all []spectrum.Curve, needed func(spectrum.Curve) int) *Panel {
	p, end := NewPanel(xLabel, yLabel), 0.0
	for _, c := range all {
		end = max(end, float64(needed(c))*c.Step)
	}
	for i, c := range all {
		x := c.Positions()
		shown, _ := slices.BinarySearch(x, end)
		p.Line(names[i], x[:shown], c.Values[:shown], Stroke(i))
	}
	p.X.tight = true
	return p
}
