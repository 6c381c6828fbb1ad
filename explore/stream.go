package explore

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"math"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/phase"
)

const (
	updatesType  = "application/x-ndjson"
	slowPortrait = 80 * time.Millisecond // about when a wait is noticed
	quickGrid    = 30 * time.Millisecond // after such basins, the finest come next
	slowGrid     = 2 * time.Second       // after such basins, no finer ones come
)

// An update is one line of the answer to a request for a view.
type update struct {
	Scene    *scene    `json:"scene,omitzero"`
	Portrait *portrait `json:"portrait,omitzero"`
	Runs     []*run    `json:"runs,omitzero"`
	Basins   *basins   `json:"basins,omitzero"`
	Error    string    `json:"error,omitzero"`
}

func send(w http.ResponseWriter, u update) error {
	w.Header().Set("Content-Type", updatesType)
	if err := json.NewEncoder(w).Encode(u); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}

// numbers travel as their bytes, which is quick, and keeps NaN for the gaps in a line.
type numbers []float64

func (n numbers) MarshalText() ([]byte, error) {
	raw, err := binary.Append(nil, binary.LittleEndian, []float64(n))
	return base64.StdEncoding.AppendEncode(nil, raw), err
}

// stream sends the parts of a view as each is ready.
func stream(ctx context.Context, w http.ResponseWriter, v *view) error {
	var mutex sync.Mutex
	emit := func(u update) error {
		mutex.Lock()
		defer mutex.Unlock()
		return send(w, u)
	}
	if err := emit(update{Scene: v.scene()}); err != nil {
		return err
	}
	whole := !v.RunsOnly && !v.recalling()
	var group errgroup.Group
	if whole {
		group.Go(func() error { return v.sendPortrait(ctx, emit) })
	}
	runs, err := v.runs(ctx)
	if err == nil {
		err = emit(update{Runs: runs})
	}
	if err = cmp.Or(group.Wait(), err, ctx.Err()); err != nil || !whole || !v.Layers["basins"] {
		return err
	}
	for cells := fewestCells; ; cells *= 2 {
		began := time.Now()
		b, err := v.flow.Basins(ctx, v.plane.Grid(cells))
		if err == nil {
			err = emit(update{Basins: painted(b, cells)})
		}
		if took := time.Since(began); err != nil || cells == mostCells || took > slowGrid {
			return err
		} else if took < quickGrid {
			cells = mostCells / 2
		}
	}
}

// sendPortrait sends a sketch first if the portrait is slow.
func (v *view) sendPortrait(ctx context.Context, emit func(update) error) error {
	sketched := make(chan error, 1)
	slow := time.AfterFunc(slowPortrait, func() {
		p, err := v.flow.Sketch(ctx, v.plane)
		if err == nil {
			err = emit(update{Portrait: drawn(p)})
		}
		sketched <- err
	})
	p, err := v.flow.Portrait(ctx, v.plane)
	if !slow.Stop() {
		err = cmp.Or(err, <-sketched)
	}
	if err != nil {
		return err
	}
	return emit(update{Portrait: drawn(p)})
}

type portrait struct {
	// Lines holds each kind as x and y in turn, with NaN between two lines.
	Lines      map[string]numbers `json:"lines"`
	Equilibria []mark             `json:"equilibria"`
	Cycles     []string           `json:"cycles"`
}

type mark struct {
	At          [2]float64            `json:"at"`
	Stability   equilibrium.Stability `json:"stability"`
	Name        string                `json:"name"`
	Eigenvalues []string              `json:"eigenvalues"`
}

func drawn(p *phase.Portrait) *portrait {
	d := &portrait{Lines: map[string]numbers{}}
	add := func(kind string, lines ...phase.Line) {
		for _, line := range lines {
			for _, at := range line {
				d.Lines[kind] = append(d.Lines[kind], at[:]...)
			}
			if len(line) > 0 {
				d.Lines[kind] = append(d.Lines[kind], math.NaN(), math.NaN())
			}
		}
	}
	add("rate", p.Rate)
	add("flow", p.Streamlines...)
	add("nullcline-x", p.Nullclines[0]...)
	add("nullcline-y", p.Nullclines[1]...)
	add("stable-manifold", p.Stable...)
	add("unstable-manifold", p.Unstable...)
	for _, contour := range p.Energy {
		add("energy", contour.Lines...)
	}
	for _, c := range p.Cycles {
		stability := string(c.Stability())
		add(stability+"-cycle", c.Lines...)
		d.Cycles = append(d.Cycles, fmt.Sprintf("%s, period %s", stability, brief(c.Period)))
	}
	for _, e := range p.Equilibria {
		m := mark{At: p.Place(e.State), Stability: e.Stability, Name: e.Describe()}
		for _, z := range e.Eigenvalues {
			if imag(z) == 0 {
				m.Eigenvalues = append(m.Eigenvalues, brief(real(z)))
			} else if imag(z) > 0 {
				m.Eigenvalues = append(m.Eigenvalues, brief(real(z))+" ± "+brief(imag(z))+"i")
			}
		}
		d.Equilibria = append(d.Equilibria, m)
		for _, member := range e.Members {
			add("set", phase.Line{p.Place(member), p.Place(member)})
		}
	}
	return d
}

type basins struct {
	Cells  int           `json:"cells"`
	Window [2][2]float64 `json:"window"`
	PNG    []byte        `json:"png"`
	Fates  []fate        `json:"fates"`
}

type fate struct {
	Name   string  `json:"name"`
	Colour string  `json:"colour"`
	Share  float64 `json:"share"`
}

func painted(b *phase.Basins, cells int) *basins {
	grid := b.Starts.(phase.Grid)
	picture := image.NewRGBA(image.Rect(0, 0, grid.Columns, grid.Rows))
	for i, label := range b.Labels {
		picture.SetRGBA(i%grid.Columns, grid.Rows-1-i/grid.Columns, figure.BasinColour(label))
	}
	var encoded bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, picture) // a buffer takes any picture
	p := &basins{Cells: cells, Window: [2][2]float64{grid.Min, grid.Max}, PNG: encoded.Bytes()}
	add := func(label phase.Label, name string, share float64) {
		if c := figure.BasinColour(label); share > 0 {
			p.Fates = append(p.Fates, fate{name, fmt.Sprintf("rgb(%d %d %d)", c.R, c.G, c.B), share})
		}
	}
	for i, a := range b.Attractors {
		add(phase.Label(i), string(a.Kind), a.Fraction)
	}
	add(phase.Diverged, "diverged", b.Diverged)
	add(phase.Undecided, "undecided", b.Undecided)
	slices.SortStableFunc(p.Fates, func(a, b fate) int { return cmp.Compare(b.Share, a.Share) })
	return p
}
