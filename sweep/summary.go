package sweep

import (
	"math"
	"slices"
	"sort"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/sweep/chunks"
)

// Cell holds the statistics of the finite values among some results.
type Cell struct {
	Count         int
	Min, Max, Sum float64

	squares float64 // of the deviations from the mean (Welford 1962)
}

// Mean is NaN for an empty cell.
func (c *Cell) Mean() float64 { return c.Sum / float64(c.Count) }

// StandardError is that of the mean. It is NaN with fewer than two values.
func (c *Cell) StandardError() float64 {
	return math.Sqrt(c.squares / float64(c.Count-1) / float64(c.Count))
}

func (c *Cell) add(x float64) {
	switch {
	case !finite.Is(x):
	case c.Count == 0:
		*c = Cell{Count: 1, Min: x, Max: x, Sum: x}
	default:
		before := c.Mean()
		c.Count, c.Sum = c.Count+1, c.Sum+x
		c.Min, c.Max = min(c.Min, x), max(c.Max, x)
		c.squares += (x - before) * (x - before) * float64(c.Count-1) / float64(c.Count)
	}
}

func (p *Plan) hasMeans() bool {
	from, to := p.results()
	return p.repeat.count > 1 && !p.study.StatesOnly && from < to
}

// MeanColumns names the numbers in a row of [Plan.Averaged], and is nil if the study has no repeats or
// has StatesOnly. The varied values and the start come first. Each measure, or without any each element of the
// final state, then has three: "max:v" for its mean over the repeats, "se:max:v" for the standard
// error of that, and "n:max:v" for the number of repeats in which it has a value.
func (p *Plan) MeanColumns() []string {
	if !p.hasMeans() {
		return nil
	}
	all := p.Columns()
	columns := slices.Clone(all[:len(p.columns)-1])
	from, to := p.results()
	for _, name := range all[from:to] {
		columns = append(columns, name, "se:"+name, "n:"+name)
	}
	return columns
}

// Averaged returns a sink for all the plan's rows in order, which emits a row of [Plan.MeanColumns] for each
// set of repeats. emit must not keep the row. Without such columns it emits nothing.
func (p *Plan) Averaged(emit func(row []float64) error) chunks.Sink {
	from, to := p.results()
	cells, wanted := make([]Cell, to-from), p.hasMeans()
	var means []float64
	return func(first int, rows []float64) error {
		for run := first; wanted && len(rows) > 0; run, rows = run+1, rows[p.width:] {
			for i := range cells {
				cells[i].add(rows[from+i])
			}
			if p.repeat.level(run) < p.repeat.count-1 {
				continue
			}
			means = append(means[:0], rows[:len(p.columns)-1]...)
			for _, c := range cells {
				means = append(means, c.Mean(), c.StandardError(), float64(c.Count))
			}
			if err := emit(means); err != nil {
				return err
			}
			clear(cells)
		}
		return nil
	}
}

const (
	curveBins, mapBins = 1000, 256 // along one direction
	mostShownStates    = 4
	mostShownMeasures  = 6
)

// Summary condenses the rows of a study for a picture, in memory that does not grow with their
// number. It sorts the runs into cells by the first two things that differ between them.
// It serves one goroutine.
type Summary struct {
	// Scales has one entry for a curve, and two for a map.
	Scales []Scale
	// Quantities are the first measures, or else the first elements of the final state.
	Quantities []Quantity
	// Failed is 1 for a run that failed, and otherwise 0.
	Failed Quantity
	// Repeated is true if the runs of a cell are the repeats of one run, so that their mean has a standard error.
	Repeated bool

	width int
}

// Scale is one direction of a [Summary].
type Scale struct {
	Name string
	// Centres rise, with one for each bin. Unless the values were Listed, they are
	// evenly spaced, or with Log have equal ratios.
	Centres     []float64
	Log, Listed bool
	// Sampled is true if the values were drawn at random, so that bins may be empty.
	Sampled bool

	bin func(run int) int
}

// Quantity is one column of the table, condensed.
type Quantity struct {
	Name string
	Kind Kind // empty unless it is a measure
	// Cells has an entry for each bin of the first scale, and then again for each further bin of the second.
	Cells []Cell

	column int
}

// NewSummary returns an empty summary. It panics if the study has StatesOnly.
func (p *Plan) NewSummary() *Summary {
	if p.study.StatesOnly {
		panic("sweep: a summary needs whole rows")
	}
	s := &Summary{Scales: p.scales(), width: p.width}
	cells := 1
	for _, scale := range s.Scales {
		cells *= len(scale.Centres)
	}
	s.Repeated = p.repeat.count > 1 && cells*p.repeat.count == p.runs && !slices.ContainsFunc(p.axes, (*axis).sampled)
	s.Failed = Quantity{Name: "share failed", Cells: make([]Cell, cells)}
	from, to := p.results()
	for i, name := range p.Columns()[from:min(to, from+mostShownMeasures)] {
		q := Quantity{Name: name, Cells: make([]Cell, cells), column: from + i}
		if len(p.study.Measures) > 0 {
			q.Kind = p.study.Measures[i].Kind
		} else if i == mostShownStates {
			break
		}
		s.Quantities = append(s.Quantities, q)
	}
	return s
}

// Add takes in whole rows, from that of the run numbered first.
func (s *Summary) Add(first int, rows []float64) {
	for run := first; len(rows) > 0; run, rows = run+1, rows[s.width:] {
		cell := 0
		for i := len(s.Scales) - 1; i >= 0; i-- {
			cell = cell*len(s.Scales[i].Centres) + s.Scales[i].bin(run)
		}
		for i := range s.Quantities {
			q := &s.Quantities[i]
			q.Cells[cell].add(rows[q.column])
		}
		failed := 0.0
		if Status(rows[s.width-1]).failed() {
			failed = 1
		}
		s.Failed.Cells[cell].add(failed)
	}
}

// samplesPerCell leaves few cells of a map empty.
const samplesPerCell = 8

func (p *Plan) scales() (scales []Scale) {
	shown := slices.DeleteFunc(slices.Clone(p.columns), func(a *axis) bool { return a.From == a.To })
	bins := mapBins
	switch {
	case len(shown) == 0:
		shown, bins = []*axis{indexAxis("run", p.runs)}, curveBins
	case len(shown) == 1 || shown[1].index:
		shown, bins = shown[:1], curveBins
	default:
		shown = shown[:2]
	}
	for _, a := range shown {
		var s Scale
		switch {
		case !a.sampled():
			s = gridScale(a, bins)
		case len(shown) == 1:
			s = sampleScale(a, bins)
		case shown[0].sampled() && shown[1].sampled():
			s = sampleScale(a, min(bins, int(math.Sqrt(float64(a.count)/samplesPerCell))))
		default:
			s = sampleScale(a, min(bins, a.count/samplesPerCell))
		}
		s.Name = p.columnName(a)
		scales = append(scales, s)
	}
	return scales
}

func gridScale(a *axis, bins int) Scale {
	bins = min(bins, a.count)
	s := Scale{Log: a.Log, Listed: a.listed, Centres: make([]float64, bins)}
	rank := func(i int) int { return i } // among the values, from the lowest
	if a.From > a.To {
		rank = func(i int) int { return a.count - 1 - i }
	}
	centre := func(rank float64) float64 { return a.rising().at(rank, float64(a.count-1)) }
	if a.listed {
		sorted := slices.Sorted(slices.Values(a.Values))
		rank = func(i int) int { return sort.SearchFloat64s(sorted, a.Values[i]) }
		centre = func(rank float64) float64 { return sorted[int(rank)] }
	}
	for i := range s.Centres {
		s.Centres[i] = centre((float64(i)+0.5)*float64(a.count)/float64(bins) - 0.5)
	}
	s.bin = func(run int) int { return rank(a.level(run)) * bins / a.count }
	return s
}

func sampleScale(a *axis, bins int) Scale {
	bins = max(bins, 2)
	s, r := Scale{Log: a.Log, Sampled: true, Centres: make([]float64, bins)}, a.rising()
	for i := range s.Centres {
		s.Centres[i] = r.at(float64(i)+0.5, float64(bins))
	}
	s.bin = func(run int) int {
		fraction := (a.in(run) - r.From) / (r.To - r.From)
		if r.Log {
			fraction = math.Log(a.in(run)/r.From) / math.Log(r.To/r.From)
		}
		return min(max(int(fraction*float64(bins)), 0), bins-1)
	}
	return s
}

// rising returns the axis's range from its lower end.
func (a *axis) rising() *axis {
	return &axis{Axis: Axis{From: min(a.From, a.To), To: max(a.From, a.To), Log: a.Log}}
}
