package phase

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase/internal/branch"
	"github.com/dynsim/dynsim/phase/internal/continuation"
	"github.com/dynsim/dynsim/phase/internal/orbit"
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
		return "no stable rest"
	}
	return "no stable rest or cycle"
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

// BifurcationCurves follows the bifurcations of equilibria and cycles through the plane of two scalar parameters, and
// finds what attracts between them. The curves start from diagrams in one parameter, along lines across the plane.
func BifurcationCurves(ctx context.Context, sys *model.System, x, y Parameter) (p *ParameterPlane, err error) {
	defer expr.Catch(&err)
	if sys.Size() > branch.MaxFactorised {
		return nil, invalid("two parameters are varied for up to %d states, and the model has %d; vary one, or try a sweep", branch.MaxFactorised, sys.Size())
	}
	s, err := newStudy(ctx, sys, x, y)
	if err != nil {
		return nil, err
	}
	p = &ParameterPlane{Region: s.region, Warnings: s.caveats()}
	p.Region.Min, p.Region.Max = p.Region.Min[:sys.Size()], p.Region.Max[:sys.Size()] // without the phase of a drive
	for k, name := range []string{x.Name, y.Name} {
		p.Parameters[k] = Parameter{name, s.ranges[k].From, s.ranges[k].To}
	}
	b := &planeBuilder{study: s, ParameterPlane: p, ctx: ctx, equilibria: s.family.Plane(ctx), raster: regions.New()}
	if err := b.build(); err != nil {
		return nil, err
	}
	return p, ctx.Err()
}

type planeBuilder struct {
	*study
	*ParameterPlane
	ctx        context.Context
	equilibria *branch.Plane
	raster     *regions.Map
	// listed counts the curves of equilibria that are among the plane's.
	listed int
}

func (b *planeBuilder) build() error {
	const mostExtraSlices = 12
	// Lines just inside the edges meet every curve that is not closed. All avoid round values, where a model may be special.
	for _, share := range []float64{0.4873, 0.2391, 0.7619, 0.0007, 0.9993} {
		if err := cmp.Or(b.slice(0, share), b.slice(1, share)); err != nil {
			return err
		}
	}
	for k := 0; k < len(b.equilibria.Points); k++ {
		if err := b.unfold(b.equilibria.Points[k]); err != nil {
			return err
		}
	}
	b.regimes = b.raster.Labels()
	for k := range mostExtraSlices {
		at, depth := b.raster.Deepest(b.regimes, regions.Unknown)
		if depth == 0 {
			break
		} else if err := b.slice(k%2, at[1-k%2]); err != nil {
			return err
		}
		b.regimes = b.raster.Labels()
	}
	b.finish()
	return nil
}

// finish lists the points, and keeps the regimes that have a region.
func (b *planeBuilder) finish() {
	for _, point := range b.equilibria.Points {
		b.Points = append(b.Points, CodimensionTwo{Type(point.Type), point.Value, point.State})
	}
	slices.SortStableFunc(b.Points, func(p, q CodimensionTwo) int { return slices.Compare(p.Value[:], q.Value[:]) })
	sampled, labels := b.Regimes, slices.Clone(b.regimes)
	b.Regimes = nil
	for label, regime := range sampled {
		if !slices.Contains(labels, label) {
			continue
		}
		at, depth := b.raster.Deepest(labels, label)
		if depth == 0 {
			at = regions.Centre(slices.Index(labels, label))
		}
		regime.At, regime.Room = [2]float64{b.ranges[0].Value(at[0]), b.ranges[1].Value(at[1])}, float64(depth)/regions.Size
		for cell := range labels {
			if labels[cell] == label {
				b.regimes[cell] = len(b.Regimes)
			}
		}
		b.Regimes = append(b.Regimes, regime)
	}
}

func (b *planeBuilder) warn(text string) {
	const most = 6
	if len(b.Warnings) < most && !slices.Contains(b.Warnings, text) {
		b.Warnings = append(b.Warnings, text)
	}
}

// slice makes the diagram in one parameter, with the other at a share of its range. It follows the curves through its
// points, and samples the regimes along it.
func (b *planeBuilder) slice(varied int, share float64) error {
	equilibria, cycles, err := b.follow(b.ctx, b.family.Slice(varied, share), varied, nil)
	if err != nil {
		return err
	}
	held := b.ranges[1-varied].Value(share)
	for _, text := range slices.Concat(equilibria.Warnings, cycles.Warnings) {
		b.warn(fmt.Sprintf("with %s = %.4g, %s", b.Parameters[1-varied].Name, held, text))
	}
	for _, point := range equilibria.Points {
		if !b.equilibria.Add(point, varied, share) {
			b.warn(fmt.Sprintf("a curve of the type %q could not be followed, so a boundary is missing", point.Type))
		}
	}
	for ; b.listed < len(b.equilibria.Curves); b.listed++ {
		curve := b.equilibria.Curves[b.listed]
		b.add(BifurcationCurve{Type(curve.Type), Criticality(curve.Criticality), curve.Points})
	}
	for _, point := range cycles.Points {
		at := [2]float64{held, held}
		if at[varied] = point.Value; b.passes(Type(point.Type), at, onCurve) {
			continue
		}
		if err := b.addPieces(b.cycles.Curve(b.ctx, point, b.orbitPlane())); err != nil {
			return err
		}
	}
	b.raster.Sample(varied, share, func(along float64) int { return b.regime(equilibria, cycles, b.ranges[varied].Value(along)) })
	return nil
}

// Shares of the ranges: a point is on a curve if it is this near its chords, and a curve of cycles is given up this
// near the point at which they shrink away.
const onCurve, byPoint = 3e-3, 2e-2

// unfold follows the curve of cycles that starts at a Bautin or Bogdanov-Takens point, unless that is known.
func (b *planeBuilder) unfold(point branch.PlanePoint) error {
	switch kind := Type(point.Type); {
	case b.cycles == nil:
	case kind == Bautin && !b.passes(FoldOfCycles, point.Value, byPoint):
		inputs := b.family.Inputs()
		inputs[b.ranges[0].Input], inputs[b.ranges[1].Input] = point.Value[0], point.Value[1]
		return b.addPieces(b.cycles.CurveFromBautin(b.ctx, orbit.Hopf{State: point.State, Omega: point.Omega}, inputs, b.orbitPlane()))
	case kind == BogdanovTakens && !b.passes(Homoclinic, point.Value, byPoint):
		return b.sliceHopfCurveBeside(b.shares(point.Value))
	}
	return nil
}

// sliceHopfCurveBeside makes a slice across the Hopf curve that ends at a point, a little way from that.
func (b *planeBuilder) sliceHopfCurveBeside(end [2]float64) error {
	away := func(values [2]float64) float64 {
		return math.Hypot(b.shares(values)[0]-end[0], b.shares(values)[1]-end[1])
	}
	for _, curve := range b.Curves {
		points := slices.Clone(curve.Points)
		if away(points[0]) > away(points[len(points)-1]) {
			slices.Reverse(points)
		}
		if curve.Type != Hopf || away(points[0]) > onCurve {
			continue
		}
		at := b.shares(points[len(points)/2])
		if k := slices.IndexFunc(points, func(values [2]float64) bool { return away(values) > byPoint }); k >= 0 {
			at = b.shares(points[k])
		}
		if math.Abs(at[0]-end[0]) > math.Abs(at[1]-end[1]) {
			return b.slice(1, at[0])
		}
		return b.slice(0, at[1])
	}
	return nil
}

func (b *planeBuilder) orbitPlane() orbit.Plane {
	return orbit.Plane{Vary: [2]continuation.Parameter(b.ranges), Scale: b.widths()}
}

func (b *planeBuilder) addPieces(pieces []orbit.Piece, err error) error {
	for _, piece := range pieces {
		b.add(BifurcationCurve{Type: Type(piece.Type), Points: piece.Points})
	}
	return err
}

func (b *planeBuilder) add(curve BifurcationCurve) {
	if len(curve.Points) < 2 {
		return
	}
	var shares Line
	for _, values := range curve.Points {
		shares = append(shares, b.shares(values))
	}
	b.Curves = append(b.Curves, curve)
	b.raster.Divide(shares)
}

// passes reports whether a curve of a type comes within a share of the ranges of some values.
func (b *planeBuilder) passes(kind Type, values [2]float64, reach float64) bool {
	endless := func(t Type) bool { return t == Homoclinic || t == SNIC }
	at := b.shares(values)
	for _, curve := range b.Curves {
		for i := 1; i < len(curve.Points) && (curve.Type == kind || endless(kind) && endless(curve.Type)); i++ {
			from, to := b.shares(curve.Points[i-1]), b.shares(curve.Points[i])
			chord, offset := complex(to[0]-from[0], to[1]-from[1]), complex(at[0]-from[0], at[1]-from[1])
			if nearest := min(max(real(offset/chord), 0), 1); cmplx.Abs(offset-complex(nearest, 0)*chord) < reach {
				return true
			}
		}
	}
	return false
}

// regime returns the index of what attracts at a value along a slice.
func (b *planeBuilder) regime(equilibria *branch.Diagram, cycles *orbit.Result, value float64) int {
	crossings := func(values []float64) (count float64) {
		for i := 1; i < len(values); i++ {
			if (values[i-1] < value) != (values[i] < value) {
				count++
			}
		}
		return count
	}
	r := Regime{CyclesUnknown: b.cycles == nil}
	for _, branch := range equilibria.Branches {
		if branch.Stable {
			r.Equilibria += branch.Copies * crossings(branch.Values)
		}
	}
	for _, branch := range cycles.Branches {
		if branch.Stable {
			r.Cycles += min(crossings(branch.Values), 1)
		}
	}
	if !slices.Contains(b.Regimes, r) {
		b.Regimes = append(b.Regimes, r)
	}
	return slices.Index(b.Regimes, r)
}
