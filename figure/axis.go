package figure

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// An Axis says how one direction of a panel is scaled and labelled.
type Axis struct {
	Label    string
	Min, Max float64  // the range shown; when they are equal, it follows the data
	Log      bool     // values that are not positive leave gaps
	Whole    bool     // ticks fall on whole numbers only
	Names    []string // the labels of the ticks at 0, 1, 2 and so on

	data  extent
	tight bool // the data reach the ends of the axis, with no margin
}

// axisPadding is the share of the data's range that is left free at each end.
const axisPadding = 0.04

// largest bounds what is drawn, so that the width of a range cannot overflow.
const largest = 1e300

// An extent is the range of the finite numbers that it has been shown.
type extent struct {
	low, high     float64
	leastPositive float64 // 0 when there is none
	any           bool
}

func (e *extent) add(values ...float64) {
	for _, v := range values {
		if !finite.Is(v) {
			continue
		}
		if !e.any {
			e.low, e.high, e.any = v, v, true
		}
		e.low, e.high = min(e.low, v), max(e.high, v)
		if v > 0 && (e.leastPositive == 0 || v < e.leastPositive) {
			e.leastPositive = v
		}
	}
}

// limits returns a range that gonum/plot can draw: finite, wider than rounding, and positive on a log axis.
func (a *Axis) limits() (low, high float64) {
	low, high, pad := a.data.low, a.data.high, axisPadding
	fixed := a.Min != a.Max && finite.Is(a.Min) && finite.Is(a.Max)
	if fixed {
		low, high = min(a.Min, a.Max), max(a.Min, a.Max)
	}
	if fixed || a.tight {
		pad = 0
	}
	if !a.Log {
		return widen(low, high, pad)
	}
	if low <= 0 {
		low = a.data.leastPositive
	}
	if low <= 0 || high < low {
		return 0.1, 10
	}
	if low, high = math.Log10(low), math.Log10(high); high-low < 1e-9 {
		low, high = low-0.5, high+0.5
	}
	low, high = widen(low, high, pad)
	return math.Pow(10, min(max(low, -300), 299)), math.Pow(10, max(min(high, 300), -299))
}

// widen pads a range by a fraction of its width, and opens one that is a single point to within rounding.
func widen(low, high, pad float64) (float64, float64) {
	low, high = min(max(low, -largest), largest), min(max(high, -largest), largest)
	size := max(math.Abs(low), math.Abs(high))
	switch {
	case size < 1/largest:
		return -1, 1
	case high-low <= 1e-12*size:
		return low - size/10, high + size/10
	}
	pad *= high - low
	return low - pad, high + pad
}

// apply settles the range, ticks and style of a gonum axis that is about length long, with a tick every spacing.
func (a *Axis) apply(to *plot.Axis, length, spacing vg.Length) {
	to.Label.TextStyle.Font, to.Label.TextStyle.Color = textStyle(labelSize).Font, black
	to.Tick.Label.Font, to.Tick.Label.Color = textStyle(tickSize).Font, black
	to.Label.Text = fit(a.Label, to.Label.TextStyle, length)
	to.Label.Padding, to.Padding, to.Tick.Length = 4, 0, 4
	to.Color, to.Tick.Color = black, black
	to.Width, to.Tick.Width = 2*pixel, 2*pixel
	to.Min, to.Max = a.limits()
	if a.Log {
		to.Scale = logScale{}
	}
	to.Tick.Marker = plot.ConstantTicks(a.ticks(to.Min, to.Max, length, spacing))
}

// logScale is plot.LogScale with NaN, which leaves a gap, in place of its panic.
type logScale struct{}

func (logScale) Normalize(low, high, x float64) float64 {
	if x <= 0 {
		return math.NaN()
	}
	return (math.Log(x) - math.Log(low)) / (math.Log(high) - math.Log(low))
}

func (a *Axis) ticks(low, high float64, length, spacing vg.Length) []plot.Tick {
	count := max(float64(length/spacing), 2)
	switch {
	case a.Names != nil:
		return namedTicks(a.Names, max(float64(length/tickSize/1.2), 1))
	case a.Log && high/low >= 100:
		ticks := roundTicks(math.Log10(low), math.Log10(high), count, true)
		for i, tick := range ticks {
			ticks[i] = logTick(math.Pow10(int(math.Round(tick.Value))))
		}
		return ticks
	case a.Log && high/low >= 10: // even steps would crowd at the top
		var ticks []plot.Tick
		for decade := math.Floor(math.Log10(low)); decade <= math.Log10(high); decade++ {
			for _, factor := range []float64{1, 2, 5} {
				if value := factor * math.Pow10(int(decade)); low <= value && value <= high {
					ticks = append(ticks, logTick(value))
				}
			}
		}
		return ticks
	}
	const longLabel = 6 // letters
	ticks := roundTicks(low, high, count, a.Whole)
	if slices.ContainsFunc(ticks, func(t plot.Tick) bool { return utf8.RuneCountInString(t.Label) > longLabel }) {
		ticks = roundTicks(low, high, max(count/2, 2), a.Whole)
	}
	if len(ticks) < 2 { // one tick shows no scale
		return roundTicks(low, high, 4, a.Whole)
	}
	return ticks
}

func logTick(value float64) plot.Tick {
	return plot.Tick{Value: value, Label: tidy(strconv.FormatFloat(value, 'g', 4, 64))}
}

func namedTicks(names []string, most float64) []plot.Tick {
	var ticks []plot.Tick
	for i := 0; i < len(names); i += int(math.Ceil(float64(len(names)) / most)) {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: fit(names[i], textStyle(tickSize), vg.Inch)})
	}
	return ticks
}

// roundTicks returns about count ticks at multiples of 1, 2 or 5 times a power of ten.
func roundTicks(low, high, count float64, whole bool) []plot.Tick {
	rough := (high - low) / count
	if whole {
		rough = max(rough, 1)
	}
	exponent := int(math.Floor(math.Log10(rough)))
	step := math.Pow10(exponent)
	switch ratio := rough / step; { // the nearest on a logarithmic scale
	case ratio > math.Sqrt(5*10):
		step, exponent = 10*step, exponent+1
	case ratio > math.Sqrt(2*5):
		step *= 5
	case ratio > math.Sqrt(1*2):
		step *= 2
	}
	magnitude := int(math.Floor(math.Log10(max(math.Abs(low), math.Abs(high)))))
	var ticks []plot.Tick
	for k := math.Ceil(low/step - 1e-9); k <= high/step+1e-9; k++ {
		value := k * step
		label := strconv.FormatFloat(value, 'f', max(-exponent, 0), 64)
		if k == 0 {
			label = "0"
		} else if magnitude >= 6 || magnitude < -4 {
			label = strconv.FormatFloat(value, 'g', max(magnitude-exponent, 0)+1, 64)
		}
		ticks = append(ticks, plot.Tick{Value: min(max(value, low), high), Label: tidy(label)})
	}
	return ticks
}

var tidy = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e−", "-", "−").Replace
