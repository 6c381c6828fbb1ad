package basins_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/modelfile"
	"github.com/dynsim/dynsim/phase"
	"github.com/dynsim/dynsim/sweep/basins"
	"github.com/dynsim/dynsim/sweep/chunks"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The store in testdata/format1 was written by the first release, which numbered its attractors in another order, and
// want.csv is what that made of it. Never regenerate them.
func TestChunksOfTheFirstReleaseMergeRightly(t *testing.T) {
	for name, lost := range map[string]string{"whole": "", "half": "*-288-576.chunk"} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			must(0, os.CopyFS(folder, os.DirFS("testdata/format1")))
			for _, chunk := range must(filepath.Glob(filepath.Join(folder, "basins.chunks", lost+"*"))) {
				if lost != "" {
					must(0, os.Remove(chunk))
				}
			}
			flow := must(phase.Compile(t.Context(), must(must(modelfile.Read(filepath.Join(folder, "model.yaml"))).Spec.Build())))
			view, path := flow.View(0, 1), filepath.Join(folder, "basins")
			plan := must(basins.NewPlan(t.Context(), flow, view.Grid(64), basins.Options{Thin: true, Resume: path}))
			store := must(chunks.Open(path, plan.Work(), plan.Study, nil))
			defer store.Close()
			must(0, store.Compute(t.Context(), chunks.Shard{}))
			got, want := must(plan.Merge(t.Context(), store)), must(data.Load(filepath.Join(folder, "want.csv")))
			if !slices.EqualFunc(got.Labels, want.Data, func(label phase.Label, v float64) bool { return float64(label) == v }) {
				t.Errorf("the labels are %v, want %v", got.Labels, want.Data)
			}
		})
	}
}

// Each shard could be computed by another process, or after an interruption.
func Example() {
	ctx, folder := context.Background(), must(os.MkdirTemp("", "basins"))
	defer os.RemoveAll(folder)
	sys := must(model.Spec{Equations: model.Defs("x' = x - x^3; y' = -y"), Region: model.Defs("x = [-1, 3]; y = [-1, 1]")}.Build())
	flow := must(phase.Compile(ctx, sys))
	plan := must(basins.NewPlan(ctx, flow, phase.Grid{View: flow.View(0, 1), Columns: 100, Rows: 100}, basins.Options{}))
	store := must(chunks.Open(filepath.Join(folder, "wells"), plan.Work(), plan.Study, nil))
	defer store.Close()
	for shard := range 4 {
		must(0, store.Compute(ctx, chunks.Shard{Index: shard, Count: 4}))
	}
	for _, a := range must(plan.Merge(ctx, store)).Attractors {
		fmt.Printf("x = %.0f: %.0f%%\n", a.State[0], 100*a.Fraction)
	}
	// Output:
	// x = -1: 25%
	// x = 1: 75%
}
