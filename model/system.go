package model

import (
	"cmp"
	"slices"
	"strconv"
	"sync"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// System is a dynamical system as graphs. It is not changed by what uses it, so
// goroutines may share one. [System.Derive] and the methods built on it make new ones.
//
// A flat state holds the elements of States in order, arrays row by row. The
// graphs depend only on Time, Run, and the variables of States, Inputs and Delays:
// the other parameters are already in them as constants.
type System struct {
	Name string
	// Time is the variable t. Run is the number of a run in an ensemble, and 0
	// otherwise.
	Time, Run *expr.Node
	States    []State
	// Inputs are the parameters that [System.Free] left open.
	Inputs     []Input
	Parameters []Quantity
	Outputs    []Quantity
	// Energy is nil if the model has none.
	Energy *expr.Node
	Events []Event
	Delays []expr.Delay
	Plots  []Plot
	Labels map[string]string
	// Start and End are equal if the model gives no time.
	Start, End float64
	Solver     Solver
	Seed       uint64
	Family     Family
	// Spec is the description with its family expanded. It is nil for a Go function.
	Spec *Spec

	expanded    *Spec    // is Spec, also for a Go function
	source      *Spec    // as the user gave it
	freed       []string // the names of the first Inputs, which come from the spec
	linked      bool     // whether the default of one of them depends on another
	derivations []func(*System)
	places      expr.Places
	ownSize     int
	cache       *cache
	span        Range // Start and End as the spec gave them
	written     map[*expr.Node]*expr.Node
}

// State is a scalar or array that follows a differential equation.
type State struct {
	Name string
	// Var stands for the state in graphs. Rate, Initial and Noise have its shape.
	Var, Rate *expr.Node
	// Initial depends at most on the inputs and on Run.
	Initial *expr.Node
	// Noise is the factor of dB, or nil.
	Noise *expr.Node
	// Region is the range of every element, or nil.
	Region *Range
	// Period is positive if the model declares the elements to be angles; see [System.Angles].
	Period float64
	// History is the value before the start, as a graph of Time and the inputs. If it is nil, that is the initial value.
	History *expr.Node
}

// Range is a closed interval.
type Range struct{ Min, Max float64 }

// Input is a parameter whose value is given when the system runs.
type Input struct {
	Name string
	Var  *expr.Node
	// Default is the flat value that the model gives it.
	Default []float64
}

// Quantity is a named graph.
type Quantity struct {
	Name string
	Node *expr.Node
}

// Event fires when an element of When turns from 0 to another value.
type Event struct {
	Name string
	// When is a scalar, or an array whose elements fire separately.
	When *expr.Node
	Set  []Reset
	Stop bool
	// Fired is nil, or a variable of When's shape that is 1 in the elements whose
	// reset is being applied. A value that uses it replaces its state as a whole.
	Fired *expr.Node
}

// Reset gives States[State] a Value of its own shape. If the event's When is an
// array, it broadcasts to that shape and only the elements that fired change;
// a scalar state changes when any element fires.
type Reset struct {
	State int
	Value *expr.Node
}

// Size returns the length of a flat state.
func (s *System) Size() int {
	size := 0
	for _, state := range s.States {
		size += state.Var.Shape.Size()
	}
	return size
}

// OwnSize returns the length of the model's own flat state, without the states that a derived system has added.
func (s *System) OwnSize() int { return cmp.Or(s.ownSize, s.Size()) }

// Vars returns the variable of each state.
func (s *System) Vars() []*expr.Node {
	return lists.Map(s.States, func(state State) *expr.Node { return state.Var })
}

// Rates returns the rate of each state.
func (s *System) Rates() []*expr.Node {
	return lists.Map(s.States, func(state State) *expr.Node { return state.Rate })
}

// AsWritten returns a rate, output or the energy before [expr.Fold]: arithmetic
// on parameters is still spelled out, so a proof can bound its rounding.
func (s *System) AsWritten(node *expr.Node) *expr.Node { return cmp.Or(s.written[node], node) }

// Initial returns the flat initial state, with the inputs at their defaults.
func (s *System) Initial() []float64 {
	var x []float64
	for _, part := range expr.Eval(s.defaults(), lists.Map(s.States, func(state State) *expr.Node { return state.Initial })...) {
		x = append(x, part.Data...)
	}
	return x
}

// Split cuts a flat state into one array for each state. They share its data.
func (s *System) Split(x []float64) []expr.Array {
	parts := make([]expr.Array, len(s.States))
	for i, state := range s.States {
		size := state.Var.Shape.Size()
		parts[i], x = expr.Array{Shape: state.Var.Shape, Data: x[:size:size]}, x[size:]
	}
	return parts
}

// Label names element i of a flat state, as in "v" or "W[2,0]".
func (s *System) Label(i int) string {
	for _, state := range s.States {
		if size := state.Var.Shape.Size(); i >= size {
			i -= size
			continue
		}
		return Label(state.Name, state.Var.Shape, i)
	}
	panic("model: element out of range")
}

// Label names the flat element i of an array.
func Label(name string, shape expr.Shape, i int) string {
	if len(shape) == 0 {
		return name
	}
	label := append(make([]byte, 0, 32), name...)
	for _, position := range shape.Index(i) {
		label = strconv.AppendInt(append(label, ','), int64(position), 10)
	}
	label[len(name)] = '['
	return string(append(label, ']'))
}

// Eval computes graphs of this system once, at time t and the flat state x, with
// the inputs at their defaults. It compiles nothing, so it is slow in a loop.
// It panics on a delayed value, which only a run knows; see [System.Undelayed].
func (s *System) Eval(t float64, x []float64, nodes ...*expr.Node) []expr.Array {
	return expr.Eval(s.at(t, x), nodes...)
}

// Undefined says which operation makes a rate infinite or NaN at time t and the flat state x, and
// where it is written, as in "0/0 at model.yaml:12:7". It returns "" if it finds none. Delays count as 0.
func (s *System) Undefined(t float64, x []float64) string {
	vars := s.at(t, x)
	for _, delay := range s.Delays {
		vars[delay.Var] = expr.Eval(vars, expr.Broadcast(delay.Of, delay.Var.Shape))[0].Data
	}
	for i, rate := range expr.Eval(vars, s.Rates()...) {
		if !finite.All(rate.Data) {
			return s.places.Undefined(vars, s.AsWritten(s.States[i].Rate))
		}
	}
	return ""
}

func (s *System) at(t float64, x []float64) map[*expr.Node][]float64 {
	vars := s.defaults()
	vars[s.Time] = []float64{t}
	bind(vars, s.Vars(), x)
	return vars
}

// bind gives the variables, in order, their parts of some flat values.
func bind(vars map[*expr.Node][]float64, variables []*expr.Node, values []float64) {
	for _, v := range variables {
		size := v.Shape.Size()
		vars[v], values = values[:size:size], values[size:]
	}
}

func (s *System) defaults() map[*expr.Node][]float64 {
	vars := map[*expr.Node][]float64{s.Run: {0}}
	for _, input := range s.Inputs {
		vars[input.Var] = input.Default
	}
	return vars
}

// Lookup returns the graph of a state, output or parameter, or nil.
func (s *System) Lookup(name string) *expr.Node {
	for _, quantity := range s.quantities() {
		if quantity.Name == name {
			return quantity.Node
		}
	}
	return nil
}

// StateQuantities returns the name and the variable of each state.
func (s *System) StateQuantities() []Quantity {
	return lists.Map(s.States, func(state State) Quantity { return Quantity{state.Name, state.Var} })
}

func (s *System) quantities() []Quantity {
	return slices.Concat(s.Outputs, s.Parameters, s.StateQuantities())
}

// Jacobian returns the graph of the matrix of the flat rate's derivatives by
// the flat state.
func (s *System) Jacobian() (jacobian *expr.Node, err error) {
	defer expr.Catch(&err)
	return s.JacobianTimes(expr.Eye(s.Size())), nil
}

// JacobianTimes returns the graph of the Jacobian's product with a matrix, without forming
// the Jacobian. It panics with an [*expr.Error] if a derivative cannot be taken.
func (s *System) JacobianTimes(matrix *expr.Node) *expr.Node {
	return expr.JacobianTimes(s.Rates(), s.Vars(), matrix)
}

// Arguments returns the variables of the states and then those of the inputs.
func (s *System) Arguments() []*expr.Node {
	return append(s.Vars(), lists.Map(s.Inputs, func(input Input) *expr.Node { return input.Var })...)
}

// Defaults returns the default values of the inputs, flat and in order.
func (s *System) Defaults() (values []float64) {
	for _, input := range s.Inputs {
		values = append(values, input.Default...)
	}
	return values
}

// Plot is a [PlotSpec] as graphs.
type Plot struct {
	Name                         string
	Axes                         [2]string
	Paths, Lines, Points, Images []Quantity // the pairs have the shape (2, n)
	// Contours and Boundary are scalars that depend on the variable Point, or have no node.
	Contours, Boundary Quantity
	Point              *expr.Node

	Spectra, Autocorrelations []Quantity
	Transient                 float64
}

// A cache is shared by a system and those derived from it.
type cache struct {
	mutex   sync.Mutex
	entries []cacheEntry // the oldest first
}

type cacheEntry struct {
	key    any
	graphs []*expr.Node
	value  func() (any, error)
}
