package equilibrium

import (
	"context"
	"slices"
	"sync"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/certificate"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/internal/proof/network"
	"github.com/dynsim/dynsim/model"
)

// forms holds the ways in which proofs read a system's equations. Each is made when it is first needed.
type forms struct {
	sys     *model.System
	written func() *expr.Node // the flat rates, with the arithmetic on parameters spelled out
	graph   func() (*enclose.Graph, error)
	network func() *network.Network // nil if the system is none, or is too large

	certified sync.Once
	stable    bool // globally
}

func newForms(sys *model.System) *forms {
	f := &forms{sys: sys}
	f.written = sync.OnceValue(func() *expr.Node { return expr.Flatten(enclose.AsWritten(sys, sys.Rates()...)...) })
	f.graph = sync.OnceValues(func() (*enclose.Graph, error) { return enclose.NewGraph(sys) })
	f.network = sync.OnceValue(func() (net *network.Network) {
		if sys.Size() <= maxSearched {
			net, _ = network.Recognise(sys)
		}
		return net
	})
	return f
}

// continuous reports whether the rates are proven defined and continuous on a box.
func (f *forms) continuous(box interval.Box) bool {
	if net := f.network(); net != nil {
		return net.Outputs(net.C.MulVec(box)).Continuous()
	}
	g, err := f.graph()
	return err == nil && g.Tape(g.Rates).Over(box).Group(0).Continuous()
}

// contracts reports whether a family's theorem says that the system has one equilibrium.
func (f *forms) contracts() bool {
	return slices.ContainsFunc(f.sys.Theorems(), func(t model.Theorem) bool { return t.Conclusion == model.Contracts && t.Holds() })
}

// globallyStable reports whether the system is a network that a Lyapunov function proves to have one equilibrium.
func (f *forms) globallyStable(ctx context.Context) bool {
	f.certified.Do(func() {
		if net := f.network(); net != nil {
			global, err := certificate.ProveGlobal(ctx, net)
			f.stable = err == nil && global.Margin >= 1
		}
	})
	return f.stable
}
