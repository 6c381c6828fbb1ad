package network

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/model"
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
