package basins

import (
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"slices"

	"github.com/dynsim/dynsim/phase"
	"github.com/dynsim/dynsim/sweep/chunks"
)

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
