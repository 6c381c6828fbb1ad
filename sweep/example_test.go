package sweep_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/sweep"
	"github.com/dynsim/dynsim/sweep/chunks"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// hopf is an oscillator whose amplitude is the square root of mu, once that is positive.
func hopf() *model.System {
	spec := model.Spec{
		Parameters: []model.Def{model.Define("mu", 1)},
		Equations:  []model.Def{model.Define("dx/dt", "(mu - x^2 - y^2)*x - y"), model.Define("dy/dt", "(mu - x^2 - y^2)*y + x")},
		Initial:    []model.Def{model.Define("x", 0.1)},
		Time:       model.Of(40),
	}
	return must(spec.Build())
}

func ExampleRun() {
	table := must(sweep.Run(context.Background(), hopf(), &sweep.Study{
		Vary:      []sweep.Axis{{Name: "mu", Values: []float64{-1, 1, 4, 9}}},
		Measures:  []sweep.Measure{{Kind: sweep.Max, Of: "x"}},
		Transient: 30,
	}))
	fmt.Println(table.Columns)
	fmt.Printf("%.4f\n", table.Column("max:x"))
	// Output:
	// [mu x y max:x t status]
	// [0.0000 1.0000 2.0000 3.0000]
}

// A study that outlives a crash: a program that is started again computes only what the store lacks.
func ExamplePlan_Open() {
	ctx, folder := context.Background(), must(os.MkdirTemp("", "study"))
	defer os.RemoveAll(folder)
	plan := must(sweep.NewPlan(hopf(), &sweep.Study{Vary: []sweep.Axis{{Name: "mu", From: 0.01, To: 10, Log: true}}, Samples: 500, Latin: true}))

	store := must(plan.Open(filepath.Join(folder, "hopf"), nil))
	defer store.Close()
	must(0, store.Compute(ctx, chunks.Shard{}))

	table := must(plan.NewWriter(filepath.Join(folder, "hopf.csv")))
	defer table.Discard()
	must(0, store.Merge(ctx, table.Add))
	must(0, table.Commit())
	must(0, store.Remove())
	fmt.Println(table.Counts[sweep.OK], "runs reached their end")
	// Output: 500 runs reached their end
}
