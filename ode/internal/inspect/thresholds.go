package inspect

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// Normal returns the move of the states x that raises the excess of a floor's bound by 1, in the direction that its resets take back.
func Normal(f model.Floor, x graph.Vector) graph.Vector {
	excess, resets := f.Bound.Excess(), f.Resets
	move, slopes := x.Zeros(), vector(expr.Gradients(expr.Sum(excess), x...))
	along := func(move vector, roots ...node) vector { return graph.Slopes(x.Bindings(nil, nil, move), roots...) }
	if only := resets[0].State; len(resets) == 1 && x[only].Shape.Equal(excess.Shape) {
		move[only] = div(one, slopes[only])
		return move
	}
	// The derivative of the reset is taken a little beyond the threshold, where it may have a kink.
	const little = 1e-7
	outward := x.Zeros()
	for _, r := range resets {
		outward[r.State] = slopes[r.State]
	}
	beyond := x.Plus(outward.Times(div(expr.Scale(little, x.Zip(mul, outward).Norm()), graph.Square(outward.Norm()))))
	for _, r := range resets {
		move[r.State] = sub(outward[r.State], expr.Substitute(x.Bindings(nil, nil, beyond), along(outward, r.Value)...)[0])
	}
	rise := along(move, excess)[0]
	for _, r := range resets {
		move[r.State] = div(move[r.State], rise)
	}
	return move
}

// Variance returns how fast independent noises on the elements of x spread each element of n.
func Variance(n *expr.Node, x, noise graph.Vector) *expr.Node {
	total := zero
	for i, v := range x {
		switch {
		case noise[i].Equals(0) || !n.DependsOn(v):
		case n.IsElementwiseIn(v):
			total = add(total, graph.Square(graph.Slopes(map[node]node{v: noise[i]}, n)[0]))
		case len(n.Shape) == 0:
			total = add(total, expr.Sum(graph.Square(mul(expr.Grad(n, v), noise[i]))))
		default:
			squares := graph.Square(mul(expr.Jacobian(n, v), noise[i]))
			total = add(total, expr.Reduce("add", expr.Reshape(squares, append(slices.Clone(n.Shape), v.Shape.Size())), len(n.Shape)))
		}
	}
	return total
}
