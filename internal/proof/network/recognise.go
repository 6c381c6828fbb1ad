package network

import (
	"slices"
	"sync"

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
	net.Form, net.neurons = net.classify()
	net.sortUnits()
	net.loop = sync.OnceValue(net.eliminateStates)
	return net, nil
}

func (net *Network) classify() (Form, []int) {
	if !net.Leaky() {
		return General, nil
	}
	n, _ := net.A.Dims()
	if neurons := soleEntries(net.C, func(j int, c interval.Interval) bool { return j < n && c.Is(1) }); neurons != nil {
		return Voltage, neurons
	}
	if neurons := soleEntries(net.B.T(), func(int, interval.Interval) bool { return true }); neurons != nil {
		return Rate, neurons
	}
	return General, nil
}

// soleEntries returns the column of the one entry in each row, or nil unless these exist, are distinct and pass a test.
func soleEntries(m interval.Matrix, passes func(column int, entry interval.Interval) bool) (columns []int) {
	taken := map[int]bool{}
	for i, row := range m.Support() {
		if len(row) != 1 || taken[row[0]] || !passes(row[0], m.At(i, row[0])) {
			return nil
		}
		columns, taken[row[0]] = append(columns, row[0]), true
	}
	return columns
}

// sortUnits puts the units in the order of their neurons.
func (net *Network) sortUnits() {
	if slices.IsSorted(net.neurons) {
		return
	}
	neurons, phi := slices.Sorted(slices.Values(net.neurons)), slices.Clone(net.Phi)
	order := make([]int, len(neurons))
	for old, neuron := range net.neurons {
		k, _ := slices.BinarySearch(neurons, neuron)
		order[k], net.Phi[k] = old, phi[old]
	}
	net.neurons = neurons
	net.B.Mid.PermuteCols(order, false)
	net.B.Rad.PermuteCols(order, false)
	net.C.Mid.PermuteRows(order, false)
	net.C.Rad.PermuteRows(order, false)
}
