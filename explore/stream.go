package explore

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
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
	Basins   *basinMap `json:"basins,omitzero"`
	Diagram  *diagram  `json:"diagram,omitzero"`
	Error    string    `json:"error,omitzero"`
}

func send(w http.ResponseWriter, u update) error {
	w.Header().Set("Content-Type", updatesType)
	if err := json.NewEncoder(w).Encode(u); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}

// stream sends the parts of a view as each is ready.
func stream(ctx context.Context, w http.ResponseWriter, v *view) error {
	var mutex sync.Mutex
	emit := func(u update) error {
		mutex.Lock()
		defer mutex.Unlock()
		return send(w, u)
	}
	if err := emit(update{Scene: v.scene()}); err != nil || v.Parts == sceneOnly {
		return err
	}
	whole := v.Parts == allParts && !v.recalling()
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
		b, err := v.basinMap(ctx, cells)
		if err == nil {
			err = emit(update{Basins: b})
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
	p, err := v.portrait(ctx)
	if !slow.Stop() {
		err = cmp.Or(err, <-sketched)
	}
	if err != nil {
		return err
	}
	return emit(update{Portrait: drawn(p)})
}

func sendDiagram(ctx context.Context, w http.ResponseWriter, v *view) error {
	d, err := v.diagram(ctx)
	if err != nil {
		return err
	}
	return send(w, update{Diagram: d})
}
