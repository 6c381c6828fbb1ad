// Package network recognises a system as linear maps around scalar functions, x' = A x + B phi(C x) + c, which is a
// Lur'e system. Proofs that use this form reach far more states than splitting boxes does.
package network

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/model"
)

// MaxSize is the most states, and the most units, of a network. Its matrices are dense.
const MaxSize = 3000

var errTooLarge = fmt.Errorf("networks are analysed up to %d states and %[1]d units", MaxSize)

// Network is x' = A x + B phi(C x) + Constant. The coefficients enclose those of the equations as they are written.
// It serves one goroutine; [Network.Clone] makes another.
type Network struct {
	A, B, C  interval.Matrix
	Constant interval.Box
	// Phi holds the activation of each unit, with its gain and bias. Units with one formula share a pointer.
	Phi  []*Activation
	Form Form
	// Neuron is the state that each unit belongs to, in rising order. It is nil in the general form.
	Neuron []int
}

// Form tells the two forms of the additive model from other networks. In both, A is diagonal and negative in the
// states, and no two units belong to one neuron.
type Form int

// The forms of a network.
const (
	General Form = iota
	Voltage      // v' = -D v + W phi(v) + I: each row of C is exactly a unit vector
	Rate         // y' = -D y + phi(W y + I): each column of B has one entry
)

// Recognise writes the rates of sys, with its inputs at their defaults, as a network. An error says why they are none.
// The elements of any further variables in the rates follow the states, as columns of A and C.
//
// A linear system gets one unit, whose activation and weights are 0, as a matrix cannot be empty.
func Recognise(sys *model.System, further ...*expr.Node) (net *Network, err error) {
	defer expr.Catch(&err)
	r, err := read(sys, slices.Concat(sys.Vars(), further))
	if err != nil {
		return nil, err
	}
	if net, err = r.assemble(); err != nil {
		return nil, err
	}
	net.Form, net.Neuron = net.classify()
	net.sortUnits()
	return net, nil
}

// Clone returns a copy for another goroutine. It shares the matrices.
func (net *Network) Clone() *Network {
	c, copies := *net, map[*Activation]*Activation{}
	c.Phi = make([]*Activation, len(net.Phi))
	for i, phi := range net.Phi {
		if copies[phi] == nil {
			copies[phi] = phi.clone()
		}
		c.Phi[i] = copies[phi]
	}
	return &c
}

func (net *Network) classify() (Form, []int) {
	n, _ := net.A.Dims()
	for i, row := range net.A.Support() {
		if len(row) == 0 || row[0] != i || len(row) > 1 && row[1] < n || net.A.At(i, i).Hi >= 0 {
			return General, nil
		}
	}
	if neurons := soleEntries(net.C); neurons != nil && slices.Max(neurons) < n && net.selects(neurons) {
		return Voltage, neurons
	}
	if neurons := soleEntries(net.B.T()); neurons != nil {
		return Rate, neurons
	}
	return General, nil
}

// selects reports whether each unit's argument is its neuron's state itself.
func (net *Network) selects(neurons []int) bool {
	for i, neuron := range neurons {
		if !net.C.At(i, neuron).Is(1) {
			return false
		}
	}
	return true
}

// soleEntries returns the column of the one entry in each row, or nil unless these exist and are distinct.
func soleEntries(m interval.Matrix) (columns []int) {
	taken := map[int]bool{}
	for _, row := range m.Support() {
		if len(row) != 1 || taken[row[0]] {
			return nil
		}
		columns, taken[row[0]] = append(columns, row[0]), true
	}
	return columns
}

// sortUnits puts the units in the order of their neurons.
func (net *Network) sortUnits() {
	if slices.IsSorted(net.Neuron) {
		return
	}
	neurons, phi := slices.Sorted(slices.Values(net.Neuron)), slices.Clone(net.Phi)
	order := make([]int, len(neurons))
	for old, neuron := range net.Neuron {
		k, _ := slices.BinarySearch(neurons, neuron)
		order[k], net.Phi[k] = old, phi[old]
	}
	net.Neuron = neurons
	net.B.Mid.PermuteCols(order, false)
	net.B.Rad.PermuteCols(order, false)
	net.C.Mid.PermuteRows(order, false)
	net.C.Rad.PermuteRows(order, false)
}

// Sectors returns for each unit an interval that holds 0 and all its secant slopes.
func (net *Network) Sectors() interval.Box {
	sectors := make(interval.Box, len(net.Phi))
	for i, phi := range net.Phi {
		sectors[i] = phi.Sector()
	}
	return sectors
}

// Loop describes the equilibria of a network by the arguments u = C x of its units. They are the solutions of
// u = Gain phi(u) + Bias, and lie at x = ToState phi(u) + Offset.
type Loop struct {
	Gain, ToState interval.Matrix
	Bias, Offset  interval.Box
}

// Loop eliminates the states, which needs A to be invertible.
func (net *Network) Loop() (*Loop, error) {
	if rows, columns := net.A.Dims(); rows != columns {
		return nil, errors.New("the rates depend on more than the state")
	}
	inverse, ok := net.A.Neg().Inverse()
	if !ok {
		return nil, errors.New("the linear part of the rates is singular")
	}
	toState, offset := inverse.Mul(net.B), inverse.MulVec(net.Constant)
	return &Loop{net.C.Mul(toState), toState, net.C.MulVec(offset), offset}, nil
}
