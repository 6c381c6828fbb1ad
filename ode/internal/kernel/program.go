// Package kernel turns a system and a method into kernels: graphs that the engine repeats in native
// code. The main one is a whole step with its error control. The package builds graphs and holds
// no running state; package drive runs them.
//
// [Equations] has the system and the shared variables. On it rest parts with variables of their own:
// the [Controller] of an adaptive step, the interpolant, the [Search], the [Events] and the measures.
// A [Program] puts them together.
package kernel

import (
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
)

// Program is the variables and kernels for the runs of one system. Goroutines may share it.
type Program struct {
	*Equations
	Controller *Controller // nil with a fixed step
	Events     *Events
	Measures   Measures
	Search     *Search
	Last       *Interpolant // nil if nothing needs one
	// Initial is the start, if all runs share it.
	Initial []float64
	// At and Y are a time and a state that Go asks about.
	At Variable
	Y  Variables

	// Step tries a step in each lane of a mode, and Stride takes a whole fixed step in every lane.
	Step   [Modes]Kernel
	Stride Kernel
	// BurstOfStrides is how many Go asks for at once.
	BurstOfStrides func() float64
	// LoggedStep and LoggedStride also write the Log of the only lane, from Entry until it is full.
	LoggedStep   [Modes]Kernel
	LoggedStride Kernel
	Log          func() Log
	Entry        Variable
	// Relaxation is nil unless that may be faster than strides.
	Relaxation func() *Relaxation
	// Ahead, if not nil, computes what the next strides read from far back.
	Ahead         Kernel
	delayedStride *stride
	// Begin computes an initial state that differs between runs. Prime takes note of a new state or of a switch.
	Begin, Prime Kernel
	// FindSwitch and FindCrossing are rounds of the search. Cut takes a lane back to the crossing that was found.
	FindSwitch, FindCrossing, Cut Kernel
	// Sample sets Y to the state at a time within the last step, after Complete if [Interpolant.Deferred].
	Sample, Complete Kernel
	// RatesAt and Outputs give the rates and the system's outputs, and Tracked the graphs that strides log.
	RatesAt, Outputs, Tracked Readout
	// Lags gives those of the delays, and OutOfReach is 1 where one is negative or goes back to what is not kept.
	Lags, OutOfReach Readout
}

// A Readout computes graphs at the time [Program.At] and the state [Program.Y].
type Readout struct {
	Results Variables
	Kernel  Kernel
}

// Readout returns a readout of graphs of the system.
func (p *Program) Readout(graphs []node) Readout {
	graphs = p.rolled(graphs)
	return p.readout(graphs, func() vector { return p.adoptGraphs(graphs...) })
}

// rolled takes graphs of the system to the one that is integrated.
func (p *Program) rolled(graphs []node) []node {
	if p.Rolled != p.System && len(graphs) > 0 {
		return p.translate(expr.Flatten(graphs...))
	}
	return graphs
}

func (p *Program) readout(shapes []node, graphs func() vector) Readout {
	results := Variables(lists.Map(shapes, p.like))
	return Readout{results, p.kernel(func(u *updates) { u.setAll(one, results, p.bind(p.At.node, p.Y.nodes(), graphs()...)) })}
}
