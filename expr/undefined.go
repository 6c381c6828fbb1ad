package expr

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// Places holds where each function was first applied in a user's text.
type Places map[*Node]Pos

// Places returns those of the values built so far, for their nodes before [Fold].
func (s *Scope) Places() Places { return s.places }

// Undefined follows the first element of root that is not finite back to the operation that made
// it from finite numbers, and describes that, as in "0/0 at model.yaml:12:7". It returns "" if there is none.
func (places Places) Undefined(vars map[*Node][]float64, root *Node) string {
	order, values := Order(root), map[*Node][]float64{}
	for i, value := range Eval(vars, order...) {
		values[order[i]] = value.Data
	}
	for n, element := root, finite.FirstNot(values[root]); element >= 0; {
		operands := lists.Map(n.Args, func(arg *Node) int { return elementOf(n, arg, element, values[arg]) })
		numbers := make([]float64, len(operands))
		for i, at := range operands {
			numbers[i] = values[n.Args[i]][at]
		}
		if n.Is("if") {
			numbers[int(choose(numbers[0], 2, 1))] = 0 // the branch that is not taken does no harm
		}
		cause := finite.FirstNot(numbers)
		makesNaN := math.IsNaN(values[n][element]) && !slices.ContainsFunc(numbers, math.IsNaN)
		if n.Op == OpApply && (cause < 0 || makesNaN) {
			return places.describe(n, numbers)
		}
		if cause < 0 {
			break
		}
		n, element = n.Args[cause], operands[cause]
	}
	return ""
}

// elementOf returns the element of an argument that an elementwise node reads. For any other node it
// returns the first that is not finite, or else 0.
func elementOf(n, arg *Node, element int, values []float64) int {
	if n.Op != OpApply {
		return max(0, finite.FirstNot(values))
	}
	at, strides := 0, arg.Shape.strides(n.Shape)
	for axis, position := range n.Shape.Index(element) {
		at += position * strides[axis]
	}
	return at
}

func (places Places) describe(n *Node, numbers []float64) string {
	texts := lists.Map(numbers, func(x float64) string { return fmt.Sprintf("%.6g", x) })
	text := n.Func.Name + "(" + strings.Join(texts, ", ") + ")"
	if sign, ok := map[string]string{"add": " + ", "sub": " - ", "mul": "*", "div": "/", "pow": "^"}[n.Func.Name]; ok {
		text = strings.Join(texts, sign)
	}
	if place := places[n].String(); place != "" {
		text += " at " + place
	}
	return text
}
