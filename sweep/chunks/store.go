package chunks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/internal/atomicfile"
)

// The reasons for which [Open] refuses a folder, and for which [Store.Merge] stops.
var (
	ErrOtherStudy = errors.New("holds an unfinished study that is not this one")
	ErrBusy       = errors.New("is in use by another process")
	ErrIncomplete = errors.New("rows are missing")
)

const manifestName, lockName = "manifest.json", "lock"

// Store is a folder with the finished chunks of one piece of work. A chunk appears
// whole or not at all, and carries its study's name and a checksum. So nothing
// that processes do at the same time can corrupt it; the lock only keeps them from
// repeating or discarding each other's work.
type Store struct {
	folder   string
	work     Work
	manifest []byte
	id       string
	lock     *lock
}

// Options say how to open a [Store].
type Options struct {
	// Shared lets other processes that say so use the folder at the same time, as shards do.
	Shared bool
	// Restart discards what the folder holds, whatever study it belongs to.
	Restart bool
}

// Open makes or reopens a store in a folder of its own. The study, as JSON, must
// say all that the rows depend on. The options may be nil.
func Open(folder string, work Work, study any, options *Options) (*Store, error) {
	o := cmp.Or(options, &Options{})
	manifest, err := encodeManifest(work, study)
	if err != nil {
		return nil, err
	}
	s := &Store{folder: folder, work: work, manifest: manifest, id: identify(manifest)}
	if s.lock, err = acquire(s.Path(lockName), o.Shared && !o.Restart); err != nil {
		return nil, err
	}
	if err = s.claim(o.Restart); err == nil && o.Shared {
		err = s.lock.change(true)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// claim makes the folder this study's, if it already is or if nothing would be lost.
func (s *Store) claim(restart bool) error {
	stored, err := os.ReadFile(s.Path(manifestName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if bytes.Equal(stored, s.manifest) && !restart {
		return nil
	}
	entries, err := os.ReadDir(s.folder)
	if err != nil {
		return err
	}
	foreign := slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		name := e.Name()
		return name != manifestName && name != lockName && !strings.HasPrefix(name, ".") && (stored != nil || !strings.HasPrefix(name, s.id))
	})
	if !restart && (foreign || stored != nil && s.lock.change(false) != nil) {
		return fmt.Errorf("%s %w: %s", s.folder, ErrOtherStudy, difference(stored, s.manifest))
	}
	if restart || stored != nil {
		if err := s.empty(); err != nil {
			return err
		}
	}
	return atomicfile.Write(s.Path(manifestName), nil, func(w io.Writer) error {
		_, err := w.Write(s.manifest)
		return err
	})
}

// empty removes all files but the lock, and the manifest last, so that no chunk is ever without it.
func (s *Store) empty() error {
	entries, err := os.ReadDir(s.folder)
	for _, entry := range entries {
		if name := entry.Name(); name != manifestName && name != lockName && err == nil {
			err = os.Remove(s.Path(name))
		}
	}
	if err == nil {
		err = os.Remove(s.Path(manifestName))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Manifest returns the JSON that describes the work.
func (s *Store) Manifest() []byte { return s.manifest }

// Path returns that of a file in the store's folder. Callers may keep files of their own there, which go when the store does.
func (s *Store) Path(name string) string { return filepath.Join(s.folder, name) }

// chunks lists the finished chunks by their first rows. They may overlap.
func (s *Store) chunks() ([]span, error) {
	entries, err := os.ReadDir(s.folder)
	var chunks []span
	for _, entry := range entries {
		if c, ok := s.parseName(entry.Name()); ok {
			chunks = append(chunks, c)
		}
	}
	slices.SortFunc(chunks, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	return chunks, err
}

// gaps returns the rows that no chunk holds, in order.
func (s *Store) gaps() ([]span, error) {
	chunks, err := s.chunks()
	var gaps []span
	next := 0
	for _, c := range append(chunks, span{s.work.Rows, s.work.Rows}) {
		if next < c.first {
			gaps = append(gaps, span{next, c.first})
		}
		next = max(next, c.end)
	}
	return gaps, err
}

// within returns the parts of ordered spans that lie in bounds.
func within(spans []span, bounds span) (parts []span) {
	i, _ := slices.BinarySearchFunc(spans, bounds.first+1, func(s span, end int) int { return cmp.Compare(s.end, end) })
	for ; i < len(spans) && max(spans[i].first, bounds.first) < bounds.end; i++ {
		parts = append(parts, span{max(spans[i].first, bounds.first), min(spans[i].end, bounds.end)})
	}
	return parts
}

// Missing returns how many rows are still to be computed, and which of so many shards they are in.
func (s *Store) Missing(shards int) (rows int, lacking []int, err error) {
	gaps, err := s.gaps()
	for i := range shards {
		if within(gaps, Shard{i, shards}.of(s.work.Rows)) != nil {
			lacking = append(lacking, i)
		}
	}
	return rowsIn(gaps), lacking, err
}

// Compute computes and keeps the rows of a shard that are missing. After an error, those that were done are kept.
func (s *Store) Compute(ctx context.Context, shard Shard) error {
	if shard != (Shard{}) && (shard.Index < 0 || shard.Index >= shard.Count) {
		return fmt.Errorf("there is no shard %v", shard)
	}
	gaps, err := s.gaps()
	if err != nil {
		return err
	}
	return s.work.pump(ctx, within(gaps, shard.of(s.work.Rows)), storedBytes, s.save)
}

// Merge gives all rows to sink, in order. It fails with [ErrIncomplete] if some are
// missing. It removes chunks that turn out to be damaged, so they are missing too.
func (s *Store) Merge(ctx context.Context, sink Sink) error {
	chunks, err := s.chunks()
	if err != nil {
		return err
	}
	var rows []float64
	next, damaged := 0, 0
	for _, c := range chunks {
		rows, err = s.load(rows, c)
		switch {
		case errors.Is(err, errDamaged):
			damaged, err = damaged+1, os.Remove(s.Path(s.chunkName(c)))
		case err == nil && c.first <= next && next < c.end:
			err = sink(next, rows[(next-c.first)*s.work.Width:])
			next = c.end
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	switch {
	case next == s.work.Rows:
		return nil
	case damaged > 0:
		return fmt.Errorf("%w from %s, since damaged chunks had to be removed", ErrIncomplete, s.folder)
	}
	return fmt.Errorf("%w from %s", ErrIncomplete, s.folder)
}

// Remove deletes the store and closes it. It leaves one that another process is using.
func (s *Store) Remove() error {
	defer s.Close()
	if s.lock.change(false) != nil {
		return nil
	}
	if err := s.empty(); err != nil {
		return err
	}
	s.lock.remove()
	_ = os.Remove(s.folder) // a newcomer may have made it theirs
	return nil
}

// Close lets other processes have the store.
func (s *Store) Close() { s.lock.release() }
