package branch

import (
	"slices"

	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/internal/proof/krawczyk"
	"github.com/dynsim/dynsim/model"
)

const (
	// mostOperations keeps the try with intervals to some hundredths of a second.
	mostOperations, boxOverhead = 1.5e6, 200
	// vicinity is the share of the box and the range, about each listed point, in which intervals look for no other.
	vicinity = 2e-3
)

// prover returns one for the rates in the state and then the parameter, or nil.
func (s *search) prover(scale []float64) *krawczyk.Prover {
	graph, err := enclose.NewGraph(s.sys.WithInputs(s.inputs...).Derive(func(d *model.System) {
		k := slices.IndexFunc(d.Inputs, func(input model.Input) bool { return input.Name == s.name() })
		v := d.Inputs[k].Var
		d.States = append(d.States, model.State{Name: s.name(), Var: v, Rate: expr.Zeros(v.Shape), Initial: expr.Zeros(v.Shape)})
		d.Inputs = slices.Delete(d.Inputs, k, k+1)
	}))
	if err != nil {
		return nil
	}
	return krawczyk.New(graph, graph.Rates[:s.n], scale)
}

// excludeFolds splits the box and the range until each part has no equilibrium, or a regular Jacobian, or lies by a
// listed point, and reports whether it got that far. A closed branch has folds, so none can then be missing.
// On the way it follows the equilibria that it meets.
func (s *search) excludeFolds() bool {
	const smallest = same
	if s.n > maxProven {
		return false
	}
	p := s.parameters[0]
	scale := append(slices.Clone(s.unit), p.To-p.From)
	prover := s.prover(scale)
	if prover == nil {
		return false
	}
	boxes, complete := []interval.Box{interval.Between(append(slices.Clone(s.low), p.From), append(slices.Clone(s.high), p.To))}, true
	for ; len(boxes) > 0; boxes = boxes[1:] {
		if s.spent() || prover.Boxes*(prover.Operations()+boxOverhead) > mostOperations {
			return false
		}
		box := boxes[0]
		_, before := box.Widest(scale)
		empty, linear := prover.Linearise(box)
		if empty || linear && !prover.Narrow(box) {
			continue
		}
		_, size := box.Widest(scale)
		if linear && regular(prover.Slopes, s.n) {
			s.explore(box)
			continue
		}
		if size < vicinity && (s.accountsFor(box, size) || s.explore(box) && s.accountsFor(box, size)) {
			continue
		}
		if size < before/2 {
			boxes = append(boxes, box)
		} else if lower, upper, ok := box.Split(prover.Axis(box, linear)); ok && size > smallest {
			boxes = append(boxes, lower, upper)
		} else {
			complete = false
		}
	}
	return complete
}

func (s *search) centre(box interval.Box) []float64 {
	mid := box.Mid()
	return s.position(mid[:s.n], s.parameters[0].Share(mid[s.n]))
}

// accountsFor reports whether a small box lies by a listed fold or branch point.
func (s *search) accountsFor(box interval.Box, size float64) bool {
	return s.listed(s.centre(box), vicinity-size/2, func(p Point) bool { return p.Type != Hopf })
}

// explore follows the branch through a box, and reports whether that is a new one.
func (s *search) explore(box interval.Box) bool {
	low, high := box.Corners()
	first, last := s.parameters[0].Share(low[s.n]), s.parameters[0].Share(high[s.n])
	const offCentre = 0.4817 // the middle of a box is a round number
	centre, curves := s.centre(box), len(s.curves)
	centre[s.n] = first + offCentre*(last-first)
	s.trySeed(centre, false, vector.Moved(centre, near, vector.Generic(s.n+1, 0)))
	s.followSeeds(anySeed)
	return len(s.curves) > curves
}

// regular reports whether the first n columns of every matrix in an enclosure are independent. It is Gauss's
// elimination in intervals, after a multiplication by the inverse of the midpoint.
func regular(slopes interval.Box, n int) bool {
	square, inverse, pivots := make(interval.Box, 0, n*n), mat.NewDense(n, n, nil).RawMatrix(), make([]int, n)
	for row := range slices.Chunk(slopes, n+1) {
		square = append(square, row[:n]...)
	}
	copy(inverse.Data, square.Mid())
	if !lapack64.Getrf(inverse, pivots) || !lapack64.Getri(inverse, pivots, make([]float64, n), n) {
		return false
	}
	m := make(interval.Box, n*n)
	interval.Product(m, inverse.Data, square, n)
	for k := range n {
		if pivot := m[k*n+k]; !pivot.Bounded() || pivot.Contains(0) {
			return false
		}
		for i := k + 1; i < n; i++ {
			factor := interval.Div(m[i*n+k], m[k*n+k])
			for j := k + 1; j < n; j++ {
				m[i*n+j] = interval.Sub(m[i*n+j], interval.Mul(factor, m[k*n+j]))
			}
		}
	}
	return true
}
