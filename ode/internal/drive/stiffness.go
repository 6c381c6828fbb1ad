package drive

import (
	"fmt"
	"math"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/ode/internal/kernel"
	"github.com/dynsim/dynsim/ode/internal/method"
)

const (
	// Patience is counted in steps. The most is in the costs of an implicit one.
	firstPatience, mostPatience = 15, 1000
	// worthCompiling is how many explicit steps are too few to analyse and compile the implicit one for.
	worthCompiling = 500
	// worthWarning is how many explicit steps of a stiff system are too few to mention.
	worthWarning = 1e4
)

// changeMethod is for a lane whose evidence for the other family of methods has reached its patience.
// It waits until the explicit steps have cost as much as a few implicit ones, and twice as long each
// time that the change did not last.
func (d *Driver) changeMethod(i int, l *Lane) {
	p, h := d.p, &l.health
	stepsLeft := d.timeLeft(l) / d.get(p.Controller.H, i)
	stayExplicit := func(reason string) {
		h.patience = math.Inf(1)
		d.Warn(i, "the system is stiff from t = %.6g, but the method stays explicit, as %s; that is no less accurate, but may take some %.0e more steps",
			d.Time(i), reason, stepsLeft)
	}
	switch {
	case l.mode&kernel.Implicit != 0:
		l.mode &^= kernel.Implicit
		h.patience = min(2*h.waited, mostPatience*p.ImplicitCost())
		if l.mode&kernel.Sliding != 0 { // each element that reaches a ramp takes a few short steps, and then it is stiff again
			h.patience = firstPatience * p.ImplicitCost()
		}
		d.put(p.Controller.Evidence, i, 0)
	case h.patience < worthCompiling && (stepsLeft < 2*worthCompiling || h.waited == 0 && !p.Field().Small()):
		h.patience = worthCompiling
	case !finite.Is(p.ImplicitCost()) && h.patience < worthWarning:
		h.patience = worthWarning
	case !finite.Is(p.ImplicitCost()):
		stayExplicit(WhyNoJacobian(p.System.Size()))
	case h.patience < firstPatience/2*p.ImplicitCost():
		h.patience = firstPatience * p.ImplicitCost()
	default:
		if _, err := p.Step[l.mode|kernel.Implicit][d.size](); err != nil {
			stayExplicit(err.Error())
			return
		}
		l.mode |= kernel.Implicit
		h.waited, h.patience = h.patience, firstPatience
		d.put(p.Controller.Evidence, i, 0)
	}
}

// WhyNoJacobian gives the reason for a system of a size that has none.
func WhyNoJacobian(size int) string {
	if size > method.MaxSparse {
		return fmt.Sprintf("it has over %d state elements", method.MaxSparse)
	}
	return fmt.Sprintf("it has over %d state elements, and they are not sparsely coupled", method.MaxDense)
}
