package phase

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase/internal/branch"
	"github.com/dynsim/dynsim/phase/internal/continuation"
	"github.com/dynsim/dynsim/phase/internal/orbit"
	"github.com/dynsim/dynsim/phase/internal/regions"
)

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
	p = &ParameterPlane{Region: s.ownRegion(), Warnings: s.caveats()}
	for k, r := range s.ranges {
		p.Parameters[k] = Parameter{r.Name, r.From, r.To}
	}
	b := &planeBuilder{study: s, ParameterPlane: p, ctx: ctx, equilibria: s.family.Plane(ctx), raster: regions.New()}
	if err := b.build(); err != nil {
		return nil, err
	}
	return p, ctx.Err()
}

// A planeBuilder fills a plane from slices, which are diagrams in one parameter.
type planeBuilder struct {
	*study
	*ParameterPlane
	ctx        context.Context
	equilibria *branch.Plane
	raster     *regions.Map
	// listed counts the curves of equilibria that are among the plane's.
	listed int
	// pending holds the bifurcations of cycles whose curves may not be known, and tried counts the curves that were started.
	pending []cyclePoint
	tried   int
}

type cyclePoint struct {
	orbit.Point
	values [2]float64
}

func (b *planeBuilder) build() error {
	const mostExtraSlices = 12
	// Lines just inside the edges meet every curve that is not closed. All avoid round values, where a model may be special.
	for _, share := range []float64{0.4873, 0.2391, 0.7619, 0.0007, 0.9993} {
		if err := cmp.Or(b.slice(0, share), b.slice(1, share)); err != nil {
			return err
		}
	}
	if err := b.followCycles(); err != nil {
		return err
	}
	for k := 0; k < len(b.equilibria.Points); k++ {
		if err := cmp.Or(b.unfold(b.equilibria.Points[k]), b.followCycles()); err != nil {
			return err
		}
	}
	b.regimes = b.raster.Labels()
	for k := range mostExtraSlices {
		at, depth := b.raster.Deepest(b.regimes, regions.Unknown)
		if depth == 0 {
			break
		} else if err := cmp.Or(b.slice(k%2, at[1-k%2]), b.followCycles()); err != nil {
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
	if !slices.Contains(b.Warnings, text) {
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
	const mostFromSlices = 3 // so that they leave room for the plane's own
	if texts := slices.Concat(equilibria.Warnings, cycles.Warnings); len(texts) > 0 && len(b.Warnings) < mostFromSlices {
		b.warn(fmt.Sprintf("with %s = %.4g, %s", b.Parameters[1-varied].Name, held, texts[0]))
	}
	for _, point := range equilibria.Points {
		if !b.equilibria.Add(point, varied, share) {
			b.warn(fmt.Sprintf("a %s curve could not be followed, so a boundary is missing", Type(point.Type).Name()))
		}
	}
	for ; b.listed < len(b.equilibria.Curves); b.listed++ {
		curve := b.equilibria.Curves[b.listed]
		b.add(BifurcationCurve{Type(curve.Type), Criticality(curve.Criticality), curve.Points})
	}
	for _, point := range cycles.Points {
		at := [2]float64{held, held}
		at[varied] = point.Value
		b.pending = append(b.pending, cyclePoint{point, at})
	}
	b.raster.Sample(varied, share, func(along float64) int { return b.regime(equilibria, cycles, b.ranges[varied].Value(along)) })
	return nil
}

// followCycles follows the curves through the pending points. A cascade or a staircase has no end of them, so those of
// the shortest periods come first.
func (b *planeBuilder) followCycles() error {
	const most = 24
	period := func(p cyclePoint) float64 {
		if endless(Type(p.Type)) {
			return 0
		}
		return p.Period
	}
	slices.SortStableFunc(b.pending, func(p, q cyclePoint) int { return cmp.Compare(period(p), period(q)) })
	for ; len(b.pending) > 0; b.pending = b.pending[1:] {
		if point := b.pending[0]; Type(point.Type) == BranchOfCycles || b.passes(Type(point.Type), point.values, onCurve) {
			continue
		} else if b.tried++; b.tried > most {
			b.warn(fmt.Sprintf("only %d curves of cycles were followed, those of the shortest periods; narrow the ranges", most))
		} else if err := b.addPieces(b.cycles.Curve(b.ctx, point.Point, b.orbitPlane())); err != nil {
			return err
		}
	}
	return nil
}

func endless(t Type) bool { return t == Homoclinic || t == SNIC }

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
		return b.addPieces(b.cycles.CurveFromBautin(b.ctx, orbit.Hopf{State: point.State, Omega: point.Omega, Vector: point.Vector}, inputs, b.orbitPlane()))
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
