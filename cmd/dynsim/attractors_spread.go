package main

import (
	"context"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/phase"
	"github.com/dynsim/dynsim/sweep"
	"github.com/dynsim/dynsim/sweep/chunks"
)

// basinStudy says all that the labels of the starts depend on.
type basinStudy struct {
	sweep.Origin
	Region equilibrium.Region `json:"region"`
	Starts phase.Starts       `json:"starts"`
}

// basins labels the starts in chunks that last, as a sweep does. It calls tell once all have a label.
func (a *attractorSearch) basins(starts phase.Starts, tell func(*phase.Basins) error) error {
	census, err := a.flow.Census(a.ctx, starts)
	if err != nil {
		return err
	}
	if a.grid == 0 && a.random == 0 {
		census.Thin()
		starts = census.Starts()
	}
	origin, err := sweep.OriginOf(a.system)
	if err != nil {
		return err
	}
	return a.spread.run(a.job, a.output("basins"), labelling(census, starts), basinStudy{origin, a.flow.Region, starts}, func(store *chunks.Store) error {
		labels := make([]phase.Label, starts.Len())
		err := store.Merge(a.ctx, func(first int, rows []float64) error {
			for i, label := range rows {
				labels[first+i] = phase.Label(label)
			}
			return nil
		})
		if err != nil {
			return err
		}
		census.Progress = a.progress("slow and rare runs")
		b, err := census.Merge(a.ctx, labels)
		if err == nil {
			err = tell(b)
		}
		if err != nil {
			return err
		}
		return a.manifest("basins.json", store)
	})
}

func labelling(census *phase.Census, starts phase.Starts) chunks.Work {
	return chunks.Work{Rows: starts.Len(), Width: 1, Grain: 256, Compute: func(ctx context.Context, first int, rows []float64) error {
		labels := make([]phase.Label, len(rows))
		err := census.Label(ctx, first, labels)
		for i, label := range labels {
			rows[i] = float64(label)
		}
		return err
	}}
}
