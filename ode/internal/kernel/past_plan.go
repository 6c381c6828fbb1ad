package kernel

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/internal/memory"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/inspect"
)

// This file plans the past of a system: what is kept, in how large a store, and which breakpoints steps land on.

func newPast(e *Equations) *Past {
	p := &Past{t: e.T.node, origin: e.Origin.node, lanes: e.Lanes, Starts: e.newState(), Terms: e.degree() + 1, distinctLags: DistinctLags(e.System)}
	e.declare(&p.Head, &p.Start, &p.Dt, &p.Arrived, &p.Longest, &p.Oldest, &p.AheadIndex)
	p.search, p.table, p.terms = standIn(), standIn(), standIn()
	p.from, p.length = expr.Var("from", nil), expr.Var("length", nil)
	p.rows, p.pitch = expr.Var("rows", nil), expr.Var("pitch", nil)
	var taps []inspect.Tap
	taps, p.delayed = inspect.Taps(e.Rolled, e.Origin.node, p.Starts.nodes())
	for _, t := range taps {
		if !slices.Contains(p.signals, t.Signal) {
			p.signals = append(p.signals, t.Signal)
		}
		signal := slices.Index(p.signals, t.Signal)
		element := add(num(float64(p.signals[:signal].Size())), t.Element)
		p.taps = append(p.taps, tap{Tap: t, search: standIn(), signal: signal, column: element})
		p.byColumn = p.byColumn || t.Lag.Shape.Size() > 1
	}
	for _, signal := range p.signals {
		state := slices.Index(e.X.nodes(), signal)
		for j := range signal.Shape.Size() {
			if state < 0 {
				p.Places = append(p.Places, -1)
			} else {
				p.Places = append(p.Places, e.X[:state].nodes().Size()+j)
			}
		}
	}
	p.Peaks = lists.Map(e.magnitudes(p.signals), e.like)
	for i, t := range p.taps {
		p.taps[i].blur = e.errorOfPast(p.Peaks[t.signal].node)
	}
	p.Elements = max(p.signals.Size(), 1)
	for size := range p.stores {
		p.stores[size] = sync.OnceValue(func() Store {
			const padding = 3 * aheadSteps // for a run past the last row, and to keep columns in different sets of the cache
			store := Store{Rows: p.Rows(size), RowStride: p.Width, ColumnStride: 1, lastStart: p.Rows(size) * p.Width}
			if p.byColumn {
				store.RowStride, store.ColumnStride = 1, store.Rows+padding
				store.lastStart = p.Elements*store.ColumnStride - aheadSteps
			}
			store.Table = e.like(expr.Zeros(expr.Shape{store.Rows * Columns}))
			store.Terms = e.like(expr.Zeros(expr.Shape{(store.Rows + padding) * p.Width}))
			return store
		})
	}
	return p
}

// adoptPast comes once the equations can take graphs over.
func (e *Equations) adoptPast() {
	p := e.Past
	p.signals = e.adoptGraphs(p.signals...)
	p.lags = e.freeze(lists.Map(e.Rolled.Delays, func(d expr.Delay) node { return d.Lag })...)
	for i := range p.taps {
		t := &p.taps[i]
		t.Lag, t.Now = e.freeze(t.Lag)[0], e.adoptGraphs(t.Now)[0]
		if slices.ContainsFunc(expr.Order(t.History), inspect.IsJump) {
			t.History = e.freeze(t.History)[0]
		} else {
			t.History = e.adoptGraphs(t.History)[0]
		}
	}
	p.Steady = !slices.ContainsFunc(p.lags, func(lag node) bool { return lag.DependsOn(append(e.X.nodes(), e.T.node, e.Frozen.node)...) })
	e.chooseOrders()
	p.Width = p.Terms * p.Elements
	if p.Jumped.Slot != nil {
		p.Width += p.Elements
	}
	p.Newest = e.like(expr.Zeros(expr.Shape{p.Width}))
	p.firstRows = e.rowsAtFirst()
}

func (e *Equations) rowsAtFirst() int {
	const few, many, narrow = 32, 256, 256 // many narrow rows cost less than compiling for a larger store
	const generous = 1 << 20               // values that are set aside before they are known to be needed
	rows, wanted := few, 0.0
	if e.Past.Width <= narrow {
		rows = many
	}
	if e.Fixed() { // its step shows how many are needed, and twice that leaves fewer to be moved up
		wanted = min(2*LongestLag(e.System)/e.Dt, float64(generous/e.Past.Width/e.Lanes))
	}
	for float64(rows) < wanted {
		rows *= 2
	}
	return rows
}

// PastFits returns an error if the store of a size is too large.
func (e *Equations) PastFits(size int) error {
	p := e.Past
	values := p.Rows(size) * (p.Width + Columns) * e.Lanes
	if size >= Sizes || 2*p.Rows(size)*p.Width > expr.MaxSize || memory.Check(values) != nil {
		return expr.Errorf(e.System.Delays[0].Pos, "the past within the longest delay takes over %d steps, which do not fit in memory; "+
			"use a looser rtol, a larger dt or a shorter delay", p.Rows(size)/4)
	}
	return nil
}

// LongestLag returns the longest of the lags that have a limit which the equations show.
func LongestLag(sys *model.System) (longest float64) {
	for _, d := range sys.Delays {
		if limit := inspect.UpperBound(sys, d.Lag); !math.IsInf(limit, 1) {
			longest = max(longest, limit)
		}
	}
	return longest
}

// errorOfPast bounds that of a signal, from the size that it has had.
func (e *Equations) errorOfPast(peak node) node {
	const fewTolerances, ofFixedStep = 100, 1e-3
	switch {
	case e.Fixed():
		return expr.Scale(ofFixedStep, peak)
	case e.ScaledAtol:
		return expr.Scale(fewTolerances*e.Rtol, peak)
	}
	return expr.Scale(fewTolerances, add(num(e.Atol), expr.Scale(e.Rtol, peak)))
}

// chooseOrders follows a breakpoint until it is too smooth to harm the method, or has split into too many.
func (e *Equations) chooseOrders() {
	const mostLandings = 200 // for one breakpoint, after the first arrivals
	const highestOrder = 4   // the jumps of higher derivatives are left to error control
	p, lags := e.Past, e.Past.distinctLags
	p.FirstOrder, p.lastOrder = 1, min(float64(e.Method.Order-1), highestOrder)
	if e.Fixed() {
		p.lastOrder = max(float64(e.Method.Order-2), 0)
	}
	if slices.ContainsFunc(e.System.States, func(s model.State) bool { return s.History != nil }) {
		p.FirstOrder = 0
	}
	for p.lastOrder > 1 && combin.GeneralizedBinomial(lags+p.lastOrder-1, p.lastOrder) > mostLandings {
		p.lastOrder--
	}
	resets := slices.ContainsFunc(e.System.Events, func(e model.Event) bool { return len(e.Set) > 0 })
	if resets && p.byColumn && lags > fewLags && (!e.Fixed() || lags <= ManyLags) {
		p.Jumped, p.lastOrder = e.like(expr.Zeros(expr.Shape{p.Elements})), 0
	}
}

// DistinctLags counts those of a system. Each that is not constant counts as different.
func DistinctLags(sys *model.System) float64 {
	varying, distinct := 0, map[float64]bool{}
	for _, delay := range sys.Delays {
		values, known := delay.Lag.Value()
		if !known {
			varying += delay.Lag.Shape.Size()
		}
		for _, value := range values.Data {
			distinct[value] = true
		}
	}
	return float64(varying + len(distinct))
}

// ManyLags is the number of distinct ones above which each carries so little weight that error control copes with its kinks.
const ManyLags = 500

// A jump is still worth a step of its own at a tight tolerance, unless they are tooManyLags. With over
// fewLags, the kinks that follow from every spike would be too many as well.
const fewLags, tooManyLags = 20, 1e4

// Lands reports whether steps with a tolerance are to land on the arrivals of a breakpoint of an order.
func (e *Equations) Lands(order, rtol float64) bool {
	p := e.Past
	if p.distinctLags > ManyLags {
		return order == 0 && p.distinctLags <= tooManyLags && !e.Fixed() && rtol <= resolvesKinks
	}
	return order <= p.lastOrder
}

// SuitsFixedSteps reports whether there are so many lags that strides are far faster than adaptive steps.
func (p *Past) SuitsFixedSteps() bool { return p != nil && p.Steady && p.distinctLags > ManyLags }

// PastWork returns roughly the operations that one evaluation of the rates spends on reading the past.
func (e *Equations) PastWork() float64 {
	const perStep, perElement, inStrides = 1000, 60, 3
	p := e.Past
	if p == nil {
		return 0
	} else if e.Fixed() && p.Steady && len(e.System.Events) == 0 {
		return inStrides * float64(p.variables().Size())
	}
	return perStep + perElement*float64(p.variables().Size())
}
