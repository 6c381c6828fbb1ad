package equilibrium

import (
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/dynsim/dynsim/expr"
)

// inParallel calls do for each i below count, on a number of goroutines that each have their own slot.
// A derivative that is too large to compile panics with an [*expr.Error], which it passes on to its caller.
func inParallel(count, slots int, do func(slot, i int)) {
	var next atomic.Int64
	var group errgroup.Group
	for slot := range min(slots, count) {
		group.Go(func() (err error) {
			defer expr.Catch(&err)
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				do(slot, i)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		panic(err)
	}
}
