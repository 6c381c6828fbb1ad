package expr

import (
	"math"
	"math/rand/v2"
	"slices"
)

// withLimit rewrites a product that has a factor c*u/(exp(u) - 1), in any
// spelling, as one with c/exprel(u), which is smooth at u = 0.
func withLimit(product *Node) *Node {
	var above, below []*Node
	if !collectFactors(product, &above, &below) {
		return product
	}
	for i, denominator := range below {
		exponent, scale := vanishingExponential(denominator)
		if exponent == nil {
			continue
		}
		for j, numerator := range above {
			if ratio := proportion(numerator, exponent); ratio != nil {
				above[j], below[i] = Div(ratio, scale), Apply("exprel", exponent, Number(0))
				return Broadcast(withLimit(Div(combined("mul", Number(1), above), combined("mul", Number(1), below))), product.Shape)
			}
		}
	}
	return product
}

// collectFactors gives up, and returns false, on products far longer than any rate function.
func collectFactors(n *Node, above, below *[]*Node) bool {
	const most = 24
	switch {
	case len(*above)+len(*below) > most:
		return false
	case n.Is("mul") || n.Is("square"):
		return collectFactors(n.Args[len(n.Args)-1], above, below) && collectFactors(n.Args[0], above, below)
	case n.Is("div"):
		return collectFactors(n.Args[1], below, above) && collectFactors(n.Args[0], above, below)
	case n.Is("pow") && n.Args[1].Equals(-1):
		return collectFactors(n.Args[0], below, above)
	case n.Is("neg"):
		*above = append(*above, Number(-1))
		return collectFactors(n.Args[0], above, below)
	}
	*above = append(*above, n)
	return true
}

// vanishingExponential finds u and c with n = c*(exp(u) - 1), or returns nil.
func vanishingExponential(n *Node) (u, c *Node) {
	if n.Is("expm1") {
		return n.Args[0], Number(1)
	}
	for _, atom := range atoms(n) {
		if atom.Is("exp") {
			if c := proportion(n, Sub(atom, Number(1))); c != nil {
				return atom.Args[0], c
			}
		}
	}
	return nil, nil
}

// atoms returns what n combines by the four operations, literal numbers aside.
// It returns nil for a formula too long to be a linear form.
func atoms(n *Node) []*Node {
	const most = 200
	var found []*Node
	pending := []*Node{n}
	for i := 0; i < len(pending); i++ {
		switch n := pending[i]; {
		case i > most:
			return nil
		case n.Is("add") || n.Is("sub") || n.Is("mul") || n.Is("div") || n.Is("neg"):
			pending = append(pending, n.Args...)
		case !n.IsConst() && !slices.Contains(found, n):
			found = append(found, n)
		}
	}
	return found
}

// proportion returns a/b if a and b are linear in one quantity and vanish
// together, and otherwise nil. Parameters count with their values; an identity
// in the rest is tested at random points, as is usual for polynomials.
func proportion(a, b *Node) *Node {
	random := rand.New(rand.NewPCG(1, 1))
	shared, own := atoms(a), atoms(b)
	point := map[*Node]*Node{}
	for _, atom := range slices.Concat(shared, own) {
		if !Fold(atom)[0].IsConst() {
			point[atom] = Number(1 + random.Float64())
		}
	}
	// A formula that has a state must vanish along it, not along a parameter.
	varying := slices.ContainsFunc(own, func(atom *Node) bool { return point[atom] != nil })
	for _, atom := range own {
		if slices.Contains(shared, atom) && varying == (point[atom] != nil) && vanishTogether(a, b, atom, point) {
			slopes := Tangent(map[*Node]*Node{atom: Number(1)}, a, b)
			if !slopes[0].DependsOn(atom) && !slopes[1].DependsOn(atom) {
				return Div(slopes[0], slopes[1])
			}
		}
	}
	return nil
}

func vanishTogether(a, b, atom *Node, point map[*Node]*Node) bool {
	held := point[atom]
	defer func() { point[atom] = held }()
	at := func(x float64) []*Node {
		point[atom] = Number(x)
		return Fold(Substitute(point, a, b)...)
	}
	near, far := at(0), at(math.Pi*10)
	left, right := Mul(near[0], far[1]), Mul(far[0], near[1])
	slack := Scale(1e-14, Apply("abs", Mul(far[0], far[1])))
	slack = Add(slack, Scale(1e-14, Apply("abs", left)))
	agree := And(AtMost(Apply("abs", Sub(left, right)), slack), Sub(far[1], near[1]))
	return ReduceAll("min", agree).Equals(1)
}
