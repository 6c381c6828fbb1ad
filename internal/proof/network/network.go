// Package network recognises a system as linear maps around scalar functions, x' = A x + B phi(C x) + c, which is a
// Lur'e system. Proofs that use this form reach far more states than splitting boxes does.
package network

import (
	"fmt"
	"slices"

	"github.com/dynsim/dynsim/internal/proof/interval"
)

// MaxSize is the most states, and the most units, of a network. Its matrices are dense.
const MaxSize = 3000

var errTooLarge = fmt.Errorf("networks are analysed up to %d states and %[1]d units", MaxSize)

// Network is x' = A x + B phi(C x) + Constant. The coefficients enclose those of the equations as they are written.
// It serves one goroutine.
type Network struct {
	A, B, C  interval.Matrix
	Constant interval.Box
	// Phi holds the activation of each unit, with its gain and bias. Units with one formula share a pointer.
	Phi  []*Activation
	Form Form

	neurons []int        // the state that each unit belongs to, in rising order; nil in the general form
	loop    func() *loop // made when it is first needed
}

// Form tells the two forms of the additive model from other networks. Both are leaky, and in both no two units
// belong to one neuron.
type Form int

// The forms of a network.
const (
	General Form = iota
	Voltage      // v' = -D v + W phi(v) + I: each row of C is exactly a unit vector
	Rate         // y' = -D y + phi(W y + I): each column of B has one entry
)

// Outputs encloses phi(u).
func (net *Network) Outputs(u interval.Box) interval.Box {
	y := make(interval.Box, len(u))
	for k, phi := range net.Phi {
		y[k] = phi.Value(u[k])
	}
	return y
}

// ranges is [Network.Outputs] for a wide box, on which it comes close to the true ranges.
func (net *Network) ranges(u interval.Box) interval.Box {
	type unit struct {
		phi *Activation
		u   interval.Interval
	}
	y, known := make(interval.Box, len(u)), map[unit]interval.Interval{}
	for k, phi := range net.Phi {
		if _, done := known[unit{phi, u[k]}]; !done {
			known[unit{phi, u[k]}] = phi.Over(u[k])
		}
		y[k] = known[unit{phi, u[k]}]
	}
	return y
}

// Sectors returns for each unit an interval that holds 0 and all its secant slopes.
func (net *Network) Sectors() interval.Box {
	sectors := make(interval.Box, len(net.Phi))
	for i, phi := range net.Phi {
		sectors[i] = phi.Sector()
	}
	return sectors
}

// Additive reports whether the network is in the voltage form, with an activation for every state.
func (net *Network) Additive() bool {
	n, m := net.B.Dims()
	return net.Form == Voltage && n == m
}

// Leaky reports whether the linear part is only a decay of each state: A is diagonal and negative in the states.
func (net *Network) Leaky() bool {
	n, _ := net.A.Dims()
	for i, row := range net.A.Support() {
		if !(net.A.At(i, i).Hi < 0) || slices.ContainsFunc(row, func(j int) bool { return j != i && j < n }) {
			return false
		}
	}
	return true
}

// Equilibria encloses those that lie in a box of states, by the ranges of the activations there. It returns nil unless
// A is invertible.
func (net *Network) Equilibria(box interval.Box) interval.Box {
	if net.loop() == nil {
		return nil
	}
	return net.loop().states(net.ranges(net.C.MulVec(box)))
}

// A loop describes the equilibria of a network by the arguments u = C x of its units. They are the solutions of
// u = gain phi(u) + bias, and lie at x = toState phi(u) + offset.
type loop struct {
	gain, toState interval.Matrix
	bias, offset  interval.Box
}

// eliminateStates returns nil unless A is invertible.
func (net *Network) eliminateStates() *loop {
	inverse, ok := net.A.Neg().Inverse()
	if !ok {
		return nil
	}
	toState, offset := inverse.Mul(net.B), inverse.MulVec(net.Constant)
	return &loop{net.C.Mul(toState), toState, net.C.MulVec(offset), offset}
}

// states encloses the equilibria at which the units have their outputs in y.
func (l *loop) states(y interval.Box) interval.Box { return l.toState.MulVec(y).Plus(l.offset) }
