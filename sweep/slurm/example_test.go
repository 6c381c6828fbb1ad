package slurm_test

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/dynsim/dynsim/modelfile"
	"github.com/dynsim/dynsim/sweep"
	"github.com/dynsim/dynsim/sweep/chunks"
	"github.com/dynsim/dynsim/sweep/slurm"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// A program that submits itself. Each task is given --shard, and computes that part.
func ExampleArray_Run() {
	part := flag.String("shard", "", "compute only part `I/N`")
	flag.Parse()
	ctx, sys := context.Background(), must(must(modelfile.Read("lorenz.yaml")).Spec.Build())
	plan := must(sweep.NewPlan(sys, &sweep.Study{Vary: []sweep.Axis{{Name: "rho", From: 1, To: 200, Count: 1e6}}}))
	store := must(plan.Open("lorenz", &chunks.Options{Shared: true}))

	if *part != "" {
		var shard chunks.Shard
		must(fmt.Sscanf(*part, "%d/%d", &shard.Index, &shard.Count))
		must(0, store.Compute(ctx, shard))
		return
	}
	array := slurm.Array{Command: []string{must(os.Executable())}, Shards: 50, Options: []string{"--time=30"}}
	if status := must(array.Run(ctx, store)); status.Missing > 0 {
		log.Fatal(status.Failures)
	}
	table := must(plan.NewWriter("lorenz.npy"))
	must(0, store.Merge(ctx, table.Add))
	must(0, table.Commit())
	must(0, store.Remove())
}
