package figure_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/plot"

	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase"
)

// A map of basins, nullclines or a whole portrait can be layers of a plot of one's own.
func ExampleNullclines() {
	ctx := context.Background()
	sys, err := model.Spec{Equations: model.Defs("x' = -x + tanh(2*y); y' = -y + tanh(2*x)"), Region: model.Defs("x = [-2, 2]; y = [-1, 3]")}.Build()
	if err != nil {
		log.Fatal(err)
	}
	flow, err := phase.Compile(ctx, sys)
	if err != nil {
		log.Fatal(err)
	}
	view := flow.View(0, 1)
	portrait, err := flow.Portrait(ctx, view)
	if err != nil {
		log.Fatal(err)
	}
	basins, err := flow.Basins(ctx, view.Grid(64))
	if err != nil {
		log.Fatal(err)
	}
	own := plot.New()
	figure.Basins(portrait.Names, basins, nil).AddTo(own)
	figure.Nullclines(portrait).AddTo(own)
	fmt.Println(own.X.Label.Text, own.X.Min, own.X.Max, own.Y.Label.Text, own.Y.Min, own.Y.Max)
	// Output: x -2 2 y -1 3
}
