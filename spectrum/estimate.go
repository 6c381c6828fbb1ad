package spectrum

import (
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/dsp/window"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Curve is a function at equal steps from 0. Goroutines may share one.
type Curve struct {
	Step   float64
	Values []float64
}

// Positions returns the frequency or the lag of each value.
func (c Curve) Positions() []float64 {
	positions := make([]float64, len(c.Values))
	for i := range positions {
		positions[i] = float64(i) * c.Step
	}
	return positions
}

// windows is how many times a segment, or the longest lag, fits into the signal at least. More
// would make an estimate smoother, and coarser.
const windows = 4

// Power returns the one-sided power spectral density over the frequency in cycles per unit of time.
// Its integral is the variance. It is averaged over the elements, and over segments with Hann
// windows that overlap by half or more (Welch 1967). It is empty for a signal of under 12 samples.
func (s Signal) Power() Curve {
	n := s.length()
	if n < 3*windows {
		return Curve{}
	}
	size := max(powerOfTwoBelow(n/windows), 4)
	segments := (2*n + size - 1) / size
	taper := window.NewValues(window.Hann, size)
	p := newPeriodogram(size)
	for _, series := range s.Elements {
		series = centred(series)
		for k := range segments {
			p.add(taper.Transform(slices.Clone(series[k*(n-size)/(segments-1):][:size])))
		}
	}
	floats.Scale(s.Interval/floats.Dot(taper, taper)/float64(segments*len(s.Elements)), p.sum)
	floats.Scale(2, p.sum[1:size/2]) // for the negative frequencies
	return Curve{1 / (float64(size) * s.Interval), p.sum}
}

// Autocorrelation returns the autocovariance over the lag, averaged over the elements and divided by
// its value at 0. It is the transform of the periodogram (Wiener and Khinchin), and NaN for a constant signal.
func (s Signal) Autocorrelation() Curve {
	n := s.length()
	if n == 0 {
		return Curve{}
	}
	lags := n/windows + 1
	size := 2 * powerOfTwoBelow(n+lags) // so that no lag wraps around
	p := newPeriodogram(size)
	for _, series := range s.Elements {
		p.add(append(centred(series[:n]), make([]float64, size-n)...))
	}
	for i, power := range p.sum {
		p.coefficients[i] = complex(power, 0)
	}
	values := p.transform.Sequence(nil, p.coefficients)[:lags]
	for lag := range values {
		values[lag] /= float64(n - lag)
	}
	floats.Scale(1/values[0], values)
	return Curve{s.Interval, values}
}

func (s Signal) length() int {
	if len(s.Elements) == 0 {
		return 0
	}
	return len(slices.MinFunc(s.Elements, func(a, b []float64) int { return len(a) - len(b) }))
}

func powerOfTwoBelow(n int) int { return 1 << (bits.Len(uint(n)) - 1) }

func centred(series []float64) []float64 {
	series = slices.Clone(series)
	floats.AddConst(-stat.Mean(series, nil), series)
	return series
}

// A periodogram sums the squared magnitudes of the Fourier transforms of some series.
type periodogram struct {
	transform    *fourier.FFT
	coefficients []complex128
	sum          []float64
}

func newPeriodogram(size int) *periodogram {
	return &periodogram{fourier.NewFFT(size), make([]complex128, size/2+1), make([]float64, size/2+1)}
}

func (p *periodogram) add(series []float64) {
	for i, c := range p.transform.Coefficients(p.coefficients, series[:p.transform.Len()]) {
		p.sum[i] += real(c)*real(c) + imag(c)*imag(c)
	}
}
