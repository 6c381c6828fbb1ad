package engine

import (
	_ "embed"
	"encoding/json"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

//go:embed testdata/functions.json
var functionValues []byte

// tabulated holds a function at a few points. Arguments and Slopes have a row for each argument.
type tabulated struct {
	Arguments, Slopes [][]float64
	Values            []float64
}

// Each row of the function table is held to mpmath's values, so a new row needs a line in testdata/functions.py.
func TestEveryFunctionInEveryEvaluator(t *testing.T) {
	var known map[string]tabulated
	if err := json.Unmarshal(functionValues, &known); err != nil {
		t.Fatal(err)
	}
	// Random numbers have no outside value: here they must agree between evaluators, and the noise tests check their moments.
	for _, f := range expr.Functions() {
		if f.Name == "draw" || f.Name == "gauss" {
			known[f.Name] = tabulated{[][]float64{{0.3, 0.6}, {7, 8}}, [][]float64{{0, 0}, {0, 0}}, []float64{f.Eval(0.3, 7, 0), f.Eval(0.6, 8, 0)}}
		}
	}
	onEachBackend(t, func(t *testing.T) {
		for _, f := range expr.Functions() {
			want, ok := known[f.Name]
			if !ok {
				t.Fatalf("%s has no reference values", f.Name)
			}
			all := make([]int, 37) // several vectors and a remainder
			for i := range all {
				all[i] = i % len(want.Values)
			}
			checkFunction(t, f, want, all, -1)
			for point := range want.Values {
				checkFunction(t, f, want, []int{point}, -1)
				checkFunction(t, f, want, []int{point, point, point}, point%f.Arity)
			}
		}
	})
}

// checkFunction applies f to arrays that hold the given points, or to scalars if there is one point.
// The argument with the index scalar is broadcast.
func checkFunction(t *testing.T, f *expr.Function, want tabulated, points []int, scalar int) {
	t.Helper()
	pick := func(row []float64) (picked []float64) {
		for _, point := range points {
			picked = append(picked, row[point])
		}
		return picked
	}
	var args, constants []*expr.Node
	var flat []float64
	values, boxes := map[*expr.Node][]float64{}, map[*expr.Node]interval.Box{}
	for k, row := range want.Arguments {
		if slices.Min(row) == slices.Max(row) { // such an argument comes last
			constants = append(constants, expr.Number(row[0]))
			continue
		}
		v, at := expr.Var("argument", expr.Shape{len(points)}), pick(row)
		if len(points) == 1 || k == scalar {
			v, at = expr.Var("argument", nil), at[:1]
		}
		args, flat, values[v] = append(args, v), append(flat, at...), at
		for _, x := range at {
			boxes[v] = append(boxes[v], interval.Point(x))
		}
	}
	y := expr.Broadcast(expr.Apply(f.Name, slices.Concat(args, constants)...), expr.Shape{len(points)})
	nodes, expected := []*expr.Node{y}, pick(want.Values)
	for k, v := range args {
		forward := expr.Tangent(map[*expr.Node]*expr.Node{v: expr.Broadcast(expr.Number(1), v.Shape)}, y)[0]
		reverse := expr.Scale(float64(v.Shape.Size())/float64(len(points)), expr.Grad(expr.Sum(y), v))
		nodes = append(nodes, forward, expr.Broadcast(reverse, y.Shape))
		expected = slices.Concat(expected, pick(want.Slopes[k]), pick(want.Slopes[k]))
	}
	const tolerance = 1e-10
	compiled, err := NewFunction(args, nodes...)
	if err != nil {
		t.Fatal(err)
	}
	for evaluator, got := range map[string][]float64{"compiled": compiled.Append(nil, flat), "direct": expr.Eval(values, expr.Flatten(nodes...))[0].Data} {
		if !floats.EqualApprox(got, expected, tolerance) {
			t.Fatalf("%s %s at points %v: value and slopes are %v, want %v", evaluator, f.Name, points, got, expected)
		}
	}
	if f.Range == nil {
		return
	}
	for i, bounds := range expr.Enclose(boxes, expr.Flatten(nodes...))[0] {
		if !(bounds.Lo <= expected[i] && expected[i] <= bounds.Hi) || i < len(points) && bounds.Hi-bounds.Lo > tolerance*max(1, math.Abs(expected[i])) {
			t.Fatalf("%s at points %v: result %d is enclosed in %v, want %v", f.Name, points, i, bounds, expected[i])
		}
	}
}
