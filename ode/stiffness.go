package ode

import (
	"fmt"
	"math"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// Each step is evidence for or against the other family of methods, explicit or implicit. When the
// evidence reaches a lane's patience, Go changes the method or asks for more.

const (
	firstPatience = 15
	// worthCompiling is how many explicit steps are too few to analyse and compile the implicit one for.
	worthCompiling = 500
	// worthWarning is how many explicit steps of a stiff system are too few to mention.
	worthWarning = 1e4
)

// changesMethod reports whether a lane in a mode may change between explicit and implicit steps.
func (p *plan) changesMethod(m mode) bool {
	return p.explicit != nil && (p.Method == "auto" || m&softened != 0)
}

// implicitCost returns roughly how many explicit steps an implicit one costs, or +Inf if there is none.
func (p *plan) implicitCost() float64 { return p.field().ImplicitCost(p.explicit) }

// weighEvidence counts an accepted step, and says whether that exhausts the lane's patience.
func (p *plan) weighEvidence(u *updates, s *method.Trial, m mode, weights vector, accepted node) node {
	c, stiffness := &p.controller, s.Stiffness(weights)
	var otherIsCheaper node
	if m&stiff != 0 {
		otherIsCheaper = less(stiffness, num(0.25*p.explicit.Stable*p.implicitCost()))
	} else {
		farToGo := less(expr.Scale(20, s.Dt), sub(p.steering.until.node, s.T))
		otherIsCheaper = and(farToGo, less(num(0.4*p.explicit.Stable), stiffness))
	}
	evidence := expr.Max(zero, add(c.evidence.node, choose(otherIsCheaper, one, num(-0.5))))
	u.set(accepted, c.evidence, evidence)
	return and(accepted, atMost(c.patience.node, evidence))
}

func (p *plan) whyNoJacobian() string {
	if p.size > method.MaxSparse {
		return fmt.Sprintf("it has over %d state elements", method.MaxSparse)
	}
	return fmt.Sprintf("it has over %d state elements, and they are not sparsely coupled", method.MaxDense)
}

// changeMethod waits until the explicit steps have cost as much as a few implicit ones, and
// twice as long each time that the change did not last.
func (in *Integrator) changeMethod(i int) {
	l := &in.lanes[i]
	stepsLeft := (l.target - l.t) / in.get(in.controller.h, i)
	switch {
	case l.mode&stiff != 0:
		l.mode &^= stiff
		l.patience = min(2*l.waited, 1000*in.implicitCost())
		if l.mode&softened != 0 { // each element that reaches a ramp takes a few short steps, and then it is stiff again
			l.patience = firstPatience * in.implicitCost()
		}
		in.put(in.controller.evidence, i, 0)
	case l.patience < worthCompiling && (stepsLeft < 2*worthCompiling || l.waited == 0 && !in.field().Small()):
		l.patience = worthCompiling
	case !finite.Is(in.implicitCost()) && l.patience < worthWarning:
		l.patience = worthWarning
	case !finite.Is(in.implicitCost()):
		in.stayExplicit(i, stepsLeft, in.whyNoJacobian())
	case l.patience < firstPatience/2*in.implicitCost():
		l.patience = firstPatience * in.implicitCost()
	default:
		if _, err := in.kernels.step[l.mode|stiff](); err != nil {
			in.stayExplicit(i, stepsLeft, err.Error())
			return
		}
		l.mode |= stiff
		l.waited, l.patience = l.patience, firstPatience
		in.put(in.controller.evidence, i, 0)
	}
}

func (in *Integrator) stayExplicit(i int, stepsLeft float64, reason string) {
	in.lanes[i].patience = math.Inf(1)
	in.warn(i, "the system is stiff from t = %.6g, but the method stays explicit, as %s; that is no less accurate, but may take some %.0e more steps",
		in.Time(i), reason, stepsLeft)
}
