package lyapunov

import (
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// shareProducts makes one product W [y U] of the W y in a network's rates and the W U in those of its tangents, where the
// tangents leave a lane of the processor's vectors idle. That saves a pass over the weights. It is for use inside Derive.
func shareProducts(d *model.System) {
	const lanes, fewestWeights = 8, 10_000
	type pair struct{ narrow, wide []*expr.Node }
	pairs := map[*float64]pair{} // by the weights
	for _, n := range expr.Order(d.Rates()...) {
		if n.Op != expr.OpDot || n.Axis != 1 || n.Args[0].Op != expr.OpConst || len(n.Args[0].Data) < fewestWeights {
			continue
		}
		weights, vectors := n.Args[0], n.Args[1]
		p := pairs[&weights.Data[0]]
		switch {
		case len(weights.Shape) == 2 && len(vectors.Shape) == 1:
			p.narrow = append(p.narrow, n)
		case len(weights.Shape) == 3 && weights.Shape[2] == 1 && len(vectors.Shape) == 2 && vectors.Shape[1]%lanes != 0:
			p.wide = append(p.wide, n)
		}
		pairs[&weights.Data[0]] = p
	}
	replacements := map[*expr.Node]*expr.Node{}
	for _, p := range pairs {
		if len(p.narrow) != 1 || len(p.wide) != 1 || p.wide[0].DependsOn(p.narrow[0]) {
			continue
		}
		narrow, wide := p.narrow[0], p.wide[0]
		count := wide.Shape[1]
		both := expr.MatMul(narrow.Args[0], expr.Concat(1, wide.Args[1], expr.Expand(narrow.Args[1], 1)))
		replacements[wide], replacements[narrow] = expr.Slice(both, 1, 0, count), expr.Reshape(expr.Slice(both, 1, count, count+1), narrow.Shape)
	}
	d.Substitute(replacements)
}
