// Package learning holds networks whose weights learn from data, as flows:
// [Feedforward] and [RBF] networks, [Competitive] learning, the [Kohonen] map
// and the [Boltzmann] machine.
//
// Each builds a system with the function network(x) and the output loss. After
// a run, [At] gives the trained network, to score, save and apply to new rows.
// Goroutines may share any value of this package.
package learning

import (
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// A Network is a system of this package with its weights held still. Goroutines may share one.
type Network struct {
	// Training holds the rows that it learns from, and Validation those held back, if any.
	Training, Validation Examples
	// Window is the number of past samples in a row if it predicts a series, and otherwise 0.
	Window int
	// Grid is the rows and columns of a Kohonen map, and otherwise zero.
	Grid [2]int
	Kind Kind
	// Standardised says that it descends its loss in standard units; see [Scaling].
	Standardised bool

	system *model.System
	t      float64
	state  []float64
}

// A Kind says what a network gives for a row.
type Kind int

// The kinds of network.
const (
	Supervised   Kind = iota // a value for each column of the targets
	Quantiser                // the number of the unit that wins the row, from 0
	Distribution             // the probability of the row
)

// Examples are inputs, one to a row, with their targets if the network is supervised.
type Examples struct{ Inputs, Targets *mat.Dense }

// At returns the network at a time and flat state of its system, or nil if the system is not of this package.
// It panics if the state does not have the system's size.
func At(system *model.System, t float64, state []float64) *Network {
	if len(state) != system.Size() {
		panic("learning: the state does not have the size of the system")
	}
	n := &Network{system: system, t: t, state: slices.Clone(state)}
	switch system.Family.(type) {
	case Feedforward, RBF:
		n.Training.Targets = n.Matrix("d_train")
		n.Validation = Examples{Inputs: n.Matrix("x_valid"), Targets: n.Matrix("d_valid")}
		n.Standardised = system.Lookup("x_train_spread") != nil
		if system.Lookup("series") != nil {
			n.Window = system.Lookup("x_train").Shape[1]
		}
	case Kohonen:
		grid := n.Matrix("grid").RawMatrix().Data
		columns := int(grid[len(grid)-1]) // a chain is one row
		n.Grid = [2]int{system.Lookup("w").Shape[0] / columns, columns}
		n.Kind = Quantiser
	case Competitive:
		n.Kind = Quantiser
	case Boltzmann:
		n.Kind = Distribution
	default:
		return nil
	}
	n.Training.Inputs = n.Matrix("x_train")
	return n
}

// Weights returns all that the network has learned, under the names of its states and parameters.
func (n *Network) Weights() map[string]expr.Array {
	weights := map[string]expr.Array{}
	for i, value := range n.system.Split(slices.Clone(n.state)) {
		name := n.system.States[i].Name
		if weight, momentum := strings.CutPrefix(name, "p_"); !momentum || n.system.Lookup(weight) == nil {
			weights[name] = value
		}
	}
	if rbf, ok := n.system.Family.(RBF); ok && rbf.Placement != Learned {
		fixed := n.system.Eval(n.t, n.state, n.system.Lookup("c"), n.system.Lookup("sigma"))
		weights["c"], weights["sigma"] = fixed[0], fixed[1]
	}
	return weights
}

// Matrix returns a copy of a state, parameter or output, a list as a column, or nil if there is none of that name.
func (n *Network) Matrix(name string) *mat.Dense {
	node := n.system.Lookup(name)
	if node == nil {
		return nil
	}
	values := slices.Clone(n.system.Eval(n.t, n.state, node)[0].Data)
	rows := 1
	if len(node.Shape) > 0 {
		rows = node.Shape[0]
	}
	return mat.NewDense(rows, len(values)/rows, values)
}
