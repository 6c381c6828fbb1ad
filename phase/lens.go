package phase

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/model"
)

// A Lens projects states on two or three axes.
type Lens struct {
	Names []string
	// Note says what kind of view it is, for a caption.
	Note string
	// Project returns new coordinates for a flat state. Goroutines may call it at once. It panics at a wrong length.
	Project func(x []float64) []float64
}

// Lens returns the projection on scalar graphs of the flow's system, such as elements of states or outputs.
func (f *Flow) Lens(axes ...model.Quantity) (*Lens, error) {
	lens := &Lens{Note: projectionNote(f.System.Size(), len(axes))}
	if f.HasHiddenState() {
		lens.Note = "a projection"
	}
	var nodes []*expr.Node
	for _, axis := range axes {
		if axis.Node == nil {
			return nil, invalid("the axis %.60s has no Node", axis.Name)
		} else if axis.Node.Shape.Size() != 1 {
			return nil, invalid("an axis must be one number, but %.60s has the shape %v; pick an element, as in %.60s[0]", axis.Name, axis.Node.Shape, axis.Name)
		}
		lens.Names, nodes = append(lens.Names, axis.Name), append(nodes, axis.Node)
	}
	compiled, err := field.Compile(f.System, nodes...)
	if err != nil {
		return nil, err
	}
	var mutex sync.Mutex
	lens.Project = func(x []float64) []float64 {
		mutex.Lock()
		defer mutex.Unlock()
		return compiled.Append(nil, f.System.Start, x)
	}
	return lens, nil
}

func projectionNote(states, axes int) string {
	switch {
	case states == 3 && axes == 3:
		return "a 3-D view"
	case states <= 2:
		return "a projection"
	}
	return fmt.Sprintf("a projection of %d dimensions", states)
}

// Elements returns some elements of the flat state as axes. It panics if the state has no such elements.
func (f *Flow) Elements(positions ...int) (axes []model.Quantity) {
	flat := expr.Flatten(f.System.Vars()...)
	for _, i := range positions {
		axes = append(axes, model.Quantity{Name: f.System.Label(i), Node: expr.At(flat, i)})
	}
	return axes
}

// DefaultLens returns the projection that suits a model: on its first elements if there are few, on the overlaps with
// the first two patterns of an associative memory, and otherwise on the principal components of an overview.
func (f *Flow) DefaultLens(o *Overview) (*Lens, error) {
	n, memory := f.System.Size(), model.MemoryOf(f.System)
	recalls := func(a Attractor) bool { return a.Recall != nil }
	switch {
	case n <= 2:
		return f.Lens(f.Elements(0, n-1)...)
	case n == 3 || n == len(f.System.States) && n <= 8: // states of different kinds share no unit
		return f.Lens(f.Elements(0, 1, 2)...)
	case memory != nil && memory.Overlaps.Shape.Size() > 1 && (!memory.Guessed || slices.ContainsFunc(o.Attractors, recalls)):
		overlap := func(k int) model.Quantity {
			return model.Quantity{Name: fmt.Sprint("overlap with pattern ", k), Node: expr.At(memory.Overlaps, k)}
		}
		return f.Lens(overlap(0), overlap(1))
	}
	return o.PrincipalLens()
}

// PrincipalLens returns the projection on the first two principal components of the attractors. If those do not span a
// plane, the runs count too.
func (o *Overview) PrincipalLens() (*Lens, error) {
	var states []float64
	n := 0
	sample := func(set [][]float64, count int) {
		for k := range count {
			states, n = append(states, set[k*len(set)/count]...), len(set[0])
		}
	}
	const ofAttractors, ofRun = 400, 20 // states
	extended := false
	for _, a := range o.Attractors {
		set := a.Orbit.States
		if a.Kind == Continuum {
			set = a.Equilibrium.Members
		}
		sample(set, max(ofAttractors/len(o.Attractors), 1))
		extended = extended || len(set) > 1
	}
	for i := 0; !extended && len(o.Attractors) < 3 && i < len(o.Runs); i++ {
		sample(o.Runs[i].States, ofRun)
	}
	if n == 0 {
		return nil, errors.New("there are no runs or attractors to project")
	}
	p, err := PrincipalComponents(mat.NewDense(len(states)/n, n, states), 2)
	if err != nil {
		return nil, err
	}
	lens := &Lens{Note: projectionNote(n, 2) + " on principal components", Project: func(x []float64) []float64 {
		state := mat.NewDense(1, n, x)
		return append(p.Along(0, state), p.Along(1, state)...)
	}}
	for k, share := range p.Explained {
		lens.Names = append(lens.Names, fmt.Sprintf("component %d (%.0f%% of the variance)", k+1, 100*share))
	}
	return lens, nil
}
