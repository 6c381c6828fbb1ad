// Command warm prints the least time that a compiled run of a model file takes.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/dynsim/dynsim/modelfile"
	"github.com/dynsim/dynsim/ode"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	sys := must(must(modelfile.Read(os.Args[1])).Spec.Build())
	in, best := must(ode.NewIntegrator(sys, nil, 1)), time.Hour
	for range 20 {
		start := time.Now()
		in.Reset(0, ode.Start{})
		must(0, in.Advance(context.Background(), sys.End))
		best = min(best, time.Since(start))
	}
	fmt.Println(best.Seconds())
}
