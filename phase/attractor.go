package phase

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase/internal/basin"
	"github.com/dynsim/dynsim/phase/internal/orbit"
)

// Kind is the nature of an attractor.
type Kind string

// The kinds of attractor.
const (
	FixedPoint Kind = "fixed point"
	// Continuum is a connected set of equilibria, such as a line or a ring attractor.
	Continuum  Kind = "continuum of fixed points"
	LimitCycle Kind = "limit cycle"
	Torus      Kind = "torus"
	Chaotic    Kind = "chaotic"
)

var kinds = []Kind{basin.FixedPoint: FixedPoint, basin.Continuum: Continuum, basin.LimitCycle: LimitCycle, basin.Torus: Torus, basin.Chaotic: Chaotic}

// An Attractor is where runs end up. It is found numerically, and nothing about it is proven. Goroutines may share one.
type Attractor struct {
	Kind Kind
	// Name is the kind, with its label if there are several attractors. If the system stores patterns, a fixed
	// point is named as in "pattern 2", "mixture +0 -1 +4" or "spurious 7" instead (see [model.MemoryOf]), and
	// Recall compares it with them.
	Name   string
	Recall *model.Recall
	// State is a point on it.
	State []float64
	// Orbit is one period of a cycle, a stretch of a run on a torus or in chaos, and otherwise the state alone.
	Orbit *ode.Trajectory
	// Equilibrium classifies the state of a fixed point, or of a continuum, and has some Members of that. Above 32
	// elements it has no eigenvalues until [Flow.Spectra] is called.
	Equilibrium *equilibrium.Point
	// Period and Floquet belong to a cycle. The multipliers begin with the trivial 1, and then fall in magnitude. Above
	// 40 states only the leading ones are given, and with delays none.
	Period  float64
	Floquet []complex128
	// Exponent is the largest Lyapunov exponent of a torus or of chaos.
	Exponent float64
	// Held is for how long runs from a chaotic set were seen to stay on it, together. A transient that lasts much
	// longer passes for an attractor.
	Held float64
	// With a drive, State is at the phase of the start, Strobe holds the states at whole periods from there, and a cycle has its Locking.
	Strobe  *ode.Trajectory
	Locking *Locking
	// Fraction is the share of the starts that reach it. Error is the standard error of that for random starts, and for
	// a grid half the share of the basin's cells that lie on its edge.
	Fraction, Error float64

	cycle *orbit.Cycle
}

// Locking is the ratio of a cycle to a periodic drive.
type Locking struct {
	// Responses counts the resets at thresholds in one period of the cycle. Without resets it counts the turns of the first angle that
	// turns, or else how often the first element rises through the middle of its range.
	Responses int
	// Periods counts those of the drive.
	Periods int
}

// A Transient is a chaotic set that runs were seen to leave.
type Transient struct {
	// State is a point on it, and Exponent its largest Lyapunov exponent.
	State    []float64
	Exponent float64
	// Lifetime is the mean time that a run stays, estimated from so many Escapes.
	Lifetime float64
	Escapes  int
}

// state returns one of the core as one of the system.
func (f *Flow) state(x []float64) []float64 {
	x = slices.Clone(x)
	f.core.Wrap(x)
	return x[:f.System.Size()]
}

// Spectra gives their eigenvalues to those fixed points and continua of the flow that have none, on all cores.
func (f *Flow) Spectra(ctx context.Context, attractors []Attractor) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, a := range attractors {
		if a.Equilibrium == nil || a.Equilibrium.Eigenvalues != nil || f.Drive() > 0 {
			continue
		}
		group.Go(func() error {
			if err := cmp.Or(ctx.Err(), f.checkState(a.State)); err != nil {
				return err
			}
			point := f.core.Classifier().Classify(ctx, a.State)
			if a.Equilibrium.Eigenvalues, a.Equilibrium.Eigenvectors = point.Eigenvalues, point.Eigenvectors; a.Equilibrium.Kind == equilibrium.Unknown {
				a.Equilibrium.Kind = point.Kind
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}
