package phase

import (
	"math"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// Work is bounded in steps and not in seconds, so that results are the same on every machine.

// promptSteps returns how many steps of a sweep take a few seconds.
func promptSteps(sys *model.System) float64 {
	operations := 0.0
	for n := range expr.Dependents(sys.Rates(), sys.Vars()...) {
		switch size := float64(n.Shape.Size()); {
		case n.Op == expr.OpVar || n.Op == expr.OpReshape:
		case n.Op == expr.OpApply && len(n.Args) == 1 && !n.Is("neg") && !n.Is("square"): // such as exp
			operations += 6 * size
		case n.Op == expr.OpDot: // whose multiply-adds are cheap
			operations += float64(n.Products()) / 4
		default:
			operations += size
		}
	}
	cost := max(operations/4, 1.2*float64(sys.Size()))
	if len(sys.Events) > 0 {
		cost *= 3
	}
	return 8e8 / cost
}

// patience is how many steps may go into runs that stay undecided, before no more are followed one by one.
func (s *seeker) patience() int { return min(12*s.longest, int(s.prompt/4)) }

// mostSteps is the length of the longest path that is kept, which bounds memory and time alike.
func (f *Flow) mostSteps() int {
	return min(max(min(1<<22/len(f.scale), int(f.prompt/16)), 512), 1<<17)
}

// scattered reports whether most sampled starts have had an attractor of their own. A sweep then labels few.
func (c *Census) scattered() bool { return len(c.known) >= 4 && 2*len(c.known) > len(c.sampled) }

// Thin makes a [Grid] coarser, or [Random] starts fewer, if the sample shows that they would take more than a few seconds.
// It must come before Label.
func (c *Census) Thin() {
	const margin = 3 // for runs that are swept twice, and for the dearer steps of stiff ones
	n, sampled := float64(c.starts.Len()), float64(len(c.sampled))
	share := c.flow.prompt / (margin * n * float64(c.cost) / sampled)
	if c.scattered() { // the eigenvalues of each attractor then take the time
		share = min(share, 1e6/float64(len(c.flow.scale)*len(c.flow.scale))/n)
	}
	share = max(share, 1.0/64, 30/n)
	if share > 0.5 || c.interval == 0 {
		return
	}
	switch s := c.starts.(type) {
	case Grid:
		for float64(s.Len()) > 2*share*n {
			s.Columns, s.Rows = (s.Columns+1)/2, (s.Rows+1)/2
		}
		c.starts, c.sampled = s, nil
	case Random:
		s.Count = 10 * int(math.Round(share*n/10))
		c.starts = s // the sampled starts that remain keep their numbers
	}
}
