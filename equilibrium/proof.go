package equilibrium

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/internal/proof/krawczyk"
	"github.com/dynsim/dynsim/internal/proof/network"
)

const (
	// maxJacobianNodes is where the Jacobian takes seconds to write out, as that of a network with its training data does.
	maxJacobianNodes = 300_000
	// networkOperations is the default budget of a network's search, about ten seconds of one core, in boxes times
	// the square of the number of units.
	networkOperations = 2e8
)

// compileProver gives the catalogue a prover, or says why there is none.
func (c *catalogue) compileProver(budget int) error {
	if c.field.size > maxProven {
		return fmt.Errorf("a proof is tried for up to %d states", maxProven)
	}
	g, err := c.forms.graph()
	if err != nil {
		return err
	}
	if budget == 0 && c.field.size*len(expr.Order(g.Rates...)) > maxJacobianNodes {
		return errors.New("the equations are too long for a proof to be likely, so none is tried unless a number of boxes is given")
	}
	c.prover = krawczyk.New(g, g.Rates, c.field.Scale)
	return c.switches.compile(g)
}

// prove tries to list every equilibrium in the region within a budget of boxes, where 0 is the default.
// It returns the number that it examined and, if it has no proof, the reason.
func (c *catalogue) prove(ctx context.Context, own *forms, budget int) (boxes int, reason string) {
	if budget < 0 {
		return 0, "no proof was asked for"
	}
	whyNot := c.compileProver(budget)
	if f := c.field; f.size > fewStates && own.contracts() {
		if x := f.near(ctx, f.sys.Initial()); x != nil && c.add(ctx, x) != rejected {
			return 0, ""
		}
	}
	if whyNot != nil {
		return 0, whyNot.Error()
	}
	open, boxes, reason := c.narrowNetwork(ctx, own, budget)
	if reason != "" {
		return boxes, reason
	}
	if budget > 0 {
		budget = max(budget-boxes, 1)
	}
	reason = c.search(ctx, open, budget)
	return boxes + c.prover.Boxes, reason
}

// narrowNetwork returns boxes that hold all equilibria, the number examined, and the reason if it has none. They are
// small if the system is a network whose structure is worth using, and otherwise the region is the one box.
func (c *catalogue) narrowNetwork(ctx context.Context, own *forms, budget int) (open []interval.Box, boxes int, reason string) {
	const (
		hopeless         = 3  // times the budget, since an estimate may be high by chance
		candidatesByRoot = 10 // an equilibrium may lie on the faces of several
	)
	var search *network.Search
	n, units := own.sys.Size(), 0
	if n > fewStates && own.network() != nil {
		if units = len(own.network().Phi); units <= 2*n { // and not one for each synapse
			search = own.network().Search(c.region[:n])
		}
	}
	if search == nil {
		return []interval.Box{slices.Clone(c.region)}, 0, ""
	}
	limit := cmp.Or(budget, min(maxBoxes, networkOperations/(units*units)))
	if budget == 0 {
		if estimate := search.Estimate(); estimate > hopeless*float64(limit) {
			return nil, 0, fmt.Sprintf("a proof would take over %.0e boxes, so none is tried unless a number of boxes is given", estimate)
		}
	}
	open, boxes, finished := search.Run(ctx, limit, candidatesByRoot*maxRoots)
	if !finished {
		return nil, boxes, fmt.Sprintf("the proof was not finished within %d boxes", limit)
	}
	for i, box := range open {
		open[i] = c.switches.extend(box)
	}
	return open, boxes, ""
}
