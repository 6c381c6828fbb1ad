package engine

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/fixture/randexpr"
)

func randomMatrix(rows, columns int, single bool) *expr.Node {
	shape := expr.Shape{rows, columns}
	data := randexpr.New(uint64(rows)).Numbers(shape)
	for i := range data {
		if data[i] /= float64(columns); single {
			data[i] = float64(float32(data[i]))
		}
	}
	return expr.Const(expr.Array{Shape: shape, Data: data})
}

// stages returns an update like a Runge-Kutta step, with a product in each stage.
func stages(size int, drive func(y *expr.Node) *expr.Node) (map[*expr.Node][]float64, []Update) {
	v := expr.Var("v", expr.Shape{size})
	next, sum := v, v
	for range 4 + size%2 { // an even number makes a cycle
		rate := expr.Sub(drive(expr.Apply("tanh", next)), next)
		next, sum = expr.Add(v, expr.Scale(0.5, rate)), expr.Add(sum, expr.Scale(0.1, rate))
	}
	return map[*expr.Node][]float64{v: randexpr.New(1).Numbers(v.Shape)}, []Update{{v, sum}}
}

func TestChainedProducts(t *testing.T) {
	onEachBackend(t, func(t *testing.T) {
		for _, size := range []int{96, 97, 104, 114, 123, 130, 202, 251} {
			w, other, wide := randomMatrix(size, size, size%2 == 0), randomMatrix(size, size, size%2 == 1), randomMatrix(99, size, size%3 == 0)
			symmetric := expr.Apply("floor", expr.Scale(1e3, expr.Add(w, expr.Transpose(w))))
			for name, drive := range map[string]func(y *expr.Node) *expr.Node{
				"plain":        func(y *expr.Node) *expr.Node { return expr.MatMul(w, y) },
				"transposed":   func(y *expr.Node) *expr.Node { return expr.MatMul(y, w) },
				"two matrices": func(y *expr.Node) *expr.Node { return expr.Sub(expr.MatMul(w, y), expr.MatMul(other, expr.Mul(y, y))) },
				"two vectors":  func(y *expr.Node) *expr.Node { return expr.Mul(expr.MatMul(w, y), expr.MatMul(w, expr.Mul(y, y))) },
				"squared":      func(y *expr.Node) *expr.Node { return expr.MatMul(w, expr.MatMul(w, y)) },
				"with a sum":   func(y *expr.Node) *expr.Node { return expr.Add(expr.MatMul(w, y), expr.Scale(0.01, expr.Sum(y))) },
				"not square":   func(y *expr.Node) *expr.Node { return expr.MatMul(expr.MatMul(wide, y), wide) },
				"symmetric":    func(y *expr.Node) *expr.Node { return expr.Scale(1e-3, expr.MatMul(symmetric, y)) },
				"rolled": func(y *expr.Node) *expr.Node {
					product := expr.MatMul(w, y)
					return expr.Concat(0, expr.Slice(product, 0, 1, size), expr.Slice(product, 0, 0, 1))
				},
			} {
				start, updates := stages(size, drive)
				checkUpdates(t, fmt.Sprint(name, size), 1, start, updates)
			}
		}
	})
}

func TestChainsDoNotDependOnThreads(t *testing.T) {
	const size = 522
	w := randomMatrix(size, size, false)
	start, updates := stages(size, func(y *expr.Node) *expr.Node { return expr.MatMul(w, y) })
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := checkUpdates(t, "alone", 1, start, updates)
	runtime.GOMAXPROCS(4)
	if shared := checkUpdates(t, "shared", 1, start, updates); !slices.Equal(alone, shared) {
		t.Error("four threads give other bits than one")
	}
}

func TestACycleNoticesANewState(t *testing.T) {
	w := randomMatrix(100, 100, false)
	start, updates := stages(100, func(y *expr.Node) *expr.Node { return expr.MatMul(w, y) })
	p := NewProgram(1)
	kernel, err := p.Compile(updates, nil)
	if err != nil || kernel.entry == nil {
		t.Fatalf("no cycle: %v", err)
	}
	m, v := p.NewMachine(), updates[0].Var
	m.Set(p.Slot(v), 0, start[v])
	m.Run(kernel, 3)
	want := m.Append(nil, p.Slot(v), 0)
	m.Set(p.Slot(v), 0, start[v])
	m.Run(kernel, 1)
	m.Set(p.Slot(v), 0, start[v])
	m.Run(kernel, 2)
	m.Run(kernel, 1)
	if got := m.Append(nil, p.Slot(v), 0); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got[:3], want[:3])
	}
}
