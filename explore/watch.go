package explore

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
)

// A watcher keeps the last good edition of a model. It looks at the files whenever a page asks, so it needs no
// goroutine, and sees a save however the editor makes it.
type watcher struct {
	source  Source
	current atomic.Pointer[edition]

	mutex  sync.Mutex
	stamps map[string]stamp
	latest status
}

// A status says which edition is current, and what is wrong with the files if they gave no newer one.
type status struct {
	Edition string `json:"edition"`
	File    string `json:"file"`
	// The page keeps those of its choices for which Given, Duration and Elements stay the same.
	Given    map[string]float64 `json:"given"`
	Duration float64            `json:"duration"`
	Elements uint32             `json:"elements"` // a checksum of their names
	Size     int                `json:"size"`
	Error    string             `json:"error"`
	Line     int                `json:"line"`
	Excerpt  string             `json:"excerpt"`
}

func (e *edition) status() status {
	given := map[string]float64{timeSlider: e.System.Start}
	for _, s := range e.sliders {
		given[s.Name] = s.Given
	}
	elements := crc32.ChecksumIEEE(fmt.Append(nil, elementsOf(e.System)))
	return status{Edition: e.id, File: e.file(), Given: given, Duration: duration(e.System), Elements: elements, Size: e.System.Size()}
}

type stamp struct{ modified, size int64 }

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.ModTime().UnixNano(), info.Size()}
}

func (w *watcher) status() status {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	changed := false
	for path, old := range w.stamps { // stamped before they are read, so that no save is missed
		w.stamps[path] = stampOf(path)
		changed = changed || w.stamps[path] != old
	}
	if changed {
		if err := w.load(); err != nil {
			w.latest.Error = err.Error()
			w.latest.Line, w.latest.Excerpt = w.excerpt(err)
		}
	}
	return w.latest
}

func (w *watcher) load() error {
	m, err := w.source()
	for _, path := range m.Files {
		if _, known := w.stamps[path]; !known {
			w.stamps[path] = stampOf(path)
		}
	}
	if err == nil {
		m.Arguments = slices.Clip(m.Arguments)
		e := &edition{Model: m, id: rand.Text(), sliders: slidersOf(m.System)}
		w.current.Store(e)
		w.latest = e.status()
	}
	return err
}

// excerpt returns the line of a watched file that an error points to, or 0.
func (w *watcher) excerpt(err error) (int, string) {
	const longest = 300
	fault, placed := errors.AsType[*expr.Error](err)
	if !placed || w.stamps[fault.Pos.File] == (stamp{}) {
		return 0, ""
	}
	text, _ := input.ReadText(fault.Pos.File, input.MaxModelBytes) // without its text, a file has no lines to show
	for number, line := range input.Lines(text) {
		if number == fault.Pos.Line {
			return number, line[:min(len(line), longest)]
		}
	}
	return 0, ""
}
