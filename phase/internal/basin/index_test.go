package basin

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dynsim/dynsim/internal/numeric/vector"
)

func TestTheIndexAgreesWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	metric := vector.Metric{Unit: []float64{1, 5, 0.5}, Period: []float64{0, 5, 0}}
	point := func() []float64 { return []float64{random.Float64(), 20 * random.NormFloat64(), random.Float64()} }
	var tree index
	var balls []indexed
	for i := range 500 {
		centre := point()
		balls = append(balls, indexed{centre, &trap{metric: metric, radius: 0.1 * random.Float64()}, Label(i)})
		tree.insert(balls[i])
	}
	hits := 0
	for range 5000 {
		x := point()
		holds := func(b indexed) bool { return metric.Within(x, b.centre, b.trap.radius) }
		label := tree.find(x)
		if label == Pending && slices.ContainsFunc(balls, holds) || label != Pending && !holds(balls[label]) {
			t.Fatalf("%v gets the label %d", x, label)
		} else if label != Pending {
			hits++
		}
	}
	if hits < 500 || hits > 4500 {
		t.Errorf("%d points are in a ball, which tests little", hits)
	}
}
