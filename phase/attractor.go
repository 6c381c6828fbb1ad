package phase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase/internal/basin"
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

func (f *Flow) attractor(ctx context.Context, found basin.Attractor) (Attractor, error) {
	a := Attractor{Kind: kinds[found.Kind], Orbit: f.trajectory(f.core.Wrapped(found.Orbit)), Period: found.Period, Exponent: found.Exponent, Held: found.Held}
	a.State = slices.Clone(a.Orbit.States[0])
	if a.Kind == LimitCycle && !f.core.Delayed() {
		a.Floquet = append([]complex128{1}, found.Multipliers...)
	}
	if found.Equilibrium != nil {
		a.Equilibrium = new(*found.Equilibrium)
		a.Equilibrium.State = slices.Clone(a.State)
		for _, member := range found.Members {
			a.Equilibrium.Members = append(a.Equilibrium.Members, f.state(member))
		}
	}
	if f.Drive() > 0 {
		return a, f.strobe(ctx, &a, found.Orbit)
	}
	if a.Kind == Continuum && len(a.State) <= basin.Small {
		return a, f.Spectra(ctx, []Attractor{a})
	}
	return a, nil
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

// Attractor returns the one that the run from a flat state reaches, or an error that says why there is none.
func (f *Flow) Attractor(ctx context.Context, x []float64) (*Attractor, error) {
	b, err := f.Basins(ctx, List{x})
	switch {
	case err != nil:
		return nil, err
	case b.Diverged > 0:
		return nil, errors.New("the run diverges")
	case b.Undecided > 0:
		return nil, fmt.Errorf("the run reaches no attractor: %s", strings.Join(b.Doubts, "; "))
	}
	return &b.Attractors[0], nil
}
