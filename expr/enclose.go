package expr

import (
	"slices"

	"github.com/dynsim/dynsim/internal/proof/interval"
)

// Enclose is [Eval] in interval arithmetic. A routine, or an index that is not one number, gives unknown values.
func Enclose(vars map[*Node]interval.Box, roots ...*Node) []interval.Box {
	intervals := algebra[interval.Interval]{
		apply: func(f *Function, a, b, c interval.Interval) interval.Interval {
			if f.Range == nil {
				return interval.Unknown()
			}
			return f.Range(a, b, c)
		},
		number: func(x interval.Interval) float64 { return x.Lo },
	}
	uncertain := func(index interval.Box) bool {
		return slices.ContainsFunc(index, func(x interval.Interval) bool { return !x.Is(x.Lo) })
	}
	values := map[*Node]interval.Box{}
	for _, n := range Order(roots...) {
		switch args := lookUp(values, n.Args); {
		case n.Op == OpConst:
			values[n] = mapped(n.Data, interval.Point)
		case n.Op == OpVar && vars[n] != nil:
			values[n] = vars[n]
		case n.Op == OpVar || n.Op == OpCall || n.Op == OpGather && slices.ContainsFunc(args[1:], uncertain):
			values[n] = slices.Repeat(interval.Box{interval.Unknown()}, n.Shape.Size())
		default:
			values[n] = evaluate(n, mapped(args, func(b interval.Box) []interval.Interval { return b }), intervals)
		}
	}
	return lookUp(values, roots)
}
