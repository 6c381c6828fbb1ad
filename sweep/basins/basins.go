// Package basins keeps the labels of a map of basins in chunks that last, so that it can be resumed or spread over a cluster.
package basins

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase"
	"github.com/dynsim/dynsim/sweep"
	"github.com/dynsim/dynsim/sweep/chunks"
)

// Study says all that the labels of the starts depend on. It is the study of a [chunks.Store].
type Study struct {
	sweep.Origin
	Region equilibrium.Region `json:"region"`
	Starts phase.Starts       `json:"starts"`
}

// A Plan is a study that is ready to be computed. Goroutines may share one.
type Plan struct {
	Study Study
	// Census labels the starts. Its Progress may be set before Merge.
	Census *phase.Census

	flow *phase.Flow
}

// Options say how a [Plan] chooses its starts.
type Options struct {
	// Thin lets the starts be thinned if they are slow, as [phase.Census.Thin] does.
	Thin bool
	// Resume is the path of a store. If that holds the same study apart from what dynsim chose itself, which is the
	// region of a model without one and the number of thinned starts, those choices are kept.
	Resume string
}

// NewPlan follows the sample of the starts, as [phase.Flow.Census] does.
func NewPlan(ctx context.Context, flow *phase.Flow, starts phase.Starts, options Options) (p *Plan, err error) {
	p = &Plan{Study: Study{Region: flow.Region, Starts: starts}, flow: flow}
	if p.Study.Origin, err = sweep.OriginOf(flow.System); err != nil {
		return nil, err
	}
	if p.Census, err = flow.Census(ctx, starts); err != nil {
		return nil, err
	}
	asked := p.Census.Starts()
	if options.Thin {
		p.Census.Thin()
	}
	p.Study.Starts = p.Census.Starts()
	if stored, ok := p.resumed(asked, options); ok && !same(stored, p.Study) {
		p.Study = stored
		p.Census, err = flow.Census(ctx, stored.Starts)
	}
	return p, err
}

// resumed returns the study of a store, if it answers the same request.
func (p *Plan) resumed(asked phase.Starts, options Options) (study Study, ok bool) {
	var stored struct {
		Study
		Starts json.RawMessage `json:"starts"`
	}
	if options.Resume == "" {
		return study, false
	}
	// What cannot be read is left for the store to report.
	if found, err := chunks.Study(options.Resume, &stored); err != nil || !found || !allows(p.flow.System, stored.Region) {
		return study, false
	}
	study = stored.Study
	switch asked := asked.(type) {
	case phase.Grid:
		var grid phase.Grid
		ok = json.Unmarshal(stored.Starts, &grid) == nil
		if options.Thin {
			asked.Columns, asked.Rows = grid.Columns, grid.Rows
		}
		if same(asked.View, p.flow.View(asked.X, asked.Y)) {
			low, high := study.Region.Min, study.Region.Max
			asked.Min, asked.Max = [2]float64{low[asked.X], low[asked.Y]}, [2]float64{high[asked.X], high[asked.Y]}
		}
		study.Starts, ok = grid, ok && same(asked, grid)
	case phase.Random:
		var random phase.Random
		ok = json.Unmarshal(stored.Starts, &random) == nil
		if options.Thin {
			asked.Count = random.Count
		}
		if same(asked.Region, p.flow.Region) {
			asked.Region = study.Region
		}
		study.Starts, ok = random, ok && same(asked, random)
	}
	return study, ok && same(study.Origin, p.Study.Origin)
}

// same compares two values as a manifest holds them.
func same(a, b any) bool {
	x, _ := json.Marshal(a) // what has no JSON is refused by the store
	y, _ := json.Marshal(b)
	return bytes.Equal(x, y)
}

// allows reports whether a region could be that of a system: it has the ranges that are given, and no others.
func allows(sys *model.System, region equilibrium.Region) bool {
	if len(region.Min) != sys.Size() || len(region.Max) != sys.Size() {
		return false
	}
	lows, highs, whole := sys.Split(region.Min), sys.Split(region.Max), true
	for i, state := range sys.States {
		if state.Region != nil && *state.Region != (model.Range{Min: lows[i].Data[0], Max: highs[i].Data[0]}) {
			return false
		}
		whole = whole && state.Region != nil
	}
	return whole == (region.Source == equilibrium.Given)
}

// A label numbers the attractors in the order in which a census found them, which may differ between versions and
// processors. So it is stored with a multiple of labelRange added, which stands for that order. The first release added nothing.
const labelRange = 1 << 30

func offsetOf(known []phase.Attractor) float64 {
	const orders = 1 << 22 // so that the sum is exact
	digest := crc32.NewIEEE()
	for _, a := range known {
		fmt.Fprintf(digest, "%s %.6g", a.Kind, a.State)
	}
	return float64(1+digest.Sum32()%orders) * labelRange
}

// read returns the labels of a store as those of the plan's census. A label in another order says only which starts
// share a fate, so a few of them are labelled anew. If those agree, the rest follow them, and otherwise all are pending.
func (p *Plan) read(ctx context.Context, store *chunks.Store) ([]phase.Label, error) {
	known := p.Census.Known()
	labels, offset, foreign := make([]phase.Label, p.Study.Starts.Len()), offsetOf(known), map[float64][]int{}
	err := store.Merge(ctx, func(first int, rows []float64) error {
		for i, stored := range rows {
			if own := stored - offset; own >= float64(phase.Pending) && own < float64(len(known)) {
				labels[first+i] = phase.Label(own)
			} else {
				foreign[stored] = append(foreign[stored], first+i)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	// The first release took all continua for one and turning angles for diverged, and let starts rest beyond a threshold.
	changed := p.flow.System.Angles() != nil || len(p.flow.System.WithoutDetectors().Events) > 0
	for _, stored := range slices.Sorted(maps.Keys(foreign)) {
		label, err := p.sharedLabel(ctx, foreign[stored])
		if err != nil {
			return nil, err
		}
		continuum := label >= 0 && known[label].Kind == phase.Continuum
		if undecided(stored) || stored < labelRange/2 && (changed || continuum) {
			label = phase.Pending
		}
		for _, i := range foreign[stored] {
			labels[i] = label
		}
	}
	return labels, nil
}

// undecided reports whether a stored label says nothing of a fate.
func undecided(stored float64) bool {
	return math.Remainder(stored, labelRange) < float64(phase.Diverged)
}

// sharedLabel returns the label that some starts from all over a list have in common, or Pending.
func (p *Plan) sharedLabel(ctx context.Context, starts []int) (phase.Label, error) {
	const witnesses = 16
	labels := make([]phase.Label, min(witnesses, len(starts)))
	for k := range labels {
		if err := p.Census.Label(ctx, starts[(2*k+1)*len(starts)/len(labels)/2], labels[k:k+1]); err != nil {
			return phase.Pending, err
		}
	}
	if slices.Min(labels) != slices.Max(labels) || labels[0] == phase.Undecided {
		return phase.Pending, nil
	}
	return labels[0], nil
}

// Work returns the labelling of the starts, for a [chunks.Store].
func (p *Plan) Work() chunks.Work {
	const grain = 256 // starts, which fill the lanes of a few cores
	offset := offsetOf(p.Census.Known())
	return chunks.Work{Rows: p.Study.Starts.Len(), Width: 1, Grain: grain, Compute: func(ctx context.Context, first int, rows []float64) error {
		labels := make([]phase.Label, len(rows))
		err := p.Census.Label(ctx, first, labels)
		for i, label := range labels {
			rows[i] = float64(label) + offset
		}
		return err
	}}
}

// Merge reads the labels of a complete store, follows the pending starts, and counts each attractor once.
func (p *Plan) Merge(ctx context.Context, store *chunks.Store) (*phase.Basins, error) {
	labels, err := p.read(ctx, store)
	if err != nil {
		return nil, err
	}
	return p.Census.Merge(ctx, labels)
}
