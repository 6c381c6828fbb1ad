package phase

import (
	"fmt"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/phase/internal/regions"
)

// A ParameterPlane is a bifurcation diagram in two parameters. Goroutines may share one.
type ParameterPlane struct {
	Parameters [2]Parameter
	Region     equilibrium.Region
	Curves     []BifurcationCurve
	// Points are sorted by the value of the first parameter.
	Points []CodimensionTwo
	// Regimes lists what attracts in the regions between the curves.
	Regimes  []Regime
	Warnings []string

	regimes []int // for each cell of a raster
}

// A BifurcationCurve holds bifurcations of one type, as the values of the two parameters. A curve of Hopf points is
// cut where its criticality changes.
type BifurcationCurve struct {
	Type        Type
	Criticality Criticality
	Points      Line
}

// A CodimensionTwo is a bifurcation that needs two parameters.
type CodimensionTwo struct {
	Type  Type
	Value [2]float64
	State []float64
}

// A Regime is a number of stable equilibria and of families of stable cycles.
type Regime struct {
	Equilibria, Cycles float64
	// CyclesUnknown means that cycles were not looked for, as the model has delays.
	CyclesUnknown bool
	// At is a place well inside a region that has them. Room is its distance from the nearest curve, as a share of the ranges.
	At   [2]float64
	Room float64
}

// String names a regime, as in "2 rests + cycle".
func (r Regime) String() string {
	counted := func(count float64, thing string) string {
		if count == 1 {
			return thing
		}
		return fmt.Sprintf("%g %ss", count, thing)
	}
	switch {
	case r.Equilibria > 0 && r.Cycles > 0:
		return counted(r.Equilibria, "rest") + " + " + counted(r.Cycles, "cycle")
	case r.Equilibria > 0:
		return counted(r.Equilibria, "rest")
	case r.Cycles > 0:
		return counted(r.Cycles, "cycle")
	case r.CyclesUnknown:
		return "no stable rest in the region"
	}
	return "no stable rest or cycle in the region"
}

// RegimeAt returns the index of the regime at the values of the parameters, or -1 if that is not known. It resolves
// 1/300 of the ranges.
func (p *ParameterPlane) RegimeAt(x, y float64) int {
	return p.regimes[regions.Cell(p.shares([2]float64{x, y}))]
}

func (p *ParameterPlane) shares(values [2]float64) (shares [2]float64) {
	for k, parameter := range p.Parameters {
		shares[k] = (values[k] - parameter.From) / (parameter.To - parameter.From)
	}
	return shares
}
