package chunks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"strings"
)

// chunks lists the finished chunks by their first rows. They may overlap.
func (s *Store) chunks() ([]span, error) {
	names, err := s.files()
	var chunks []span
	for _, name := range names {
		if c, ok := s.parseName(name); ok {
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

// Compute computes and keeps the rows of a shard that are missing. After an error, those that were done
// are kept. Only the version of dynsim that began the work adds to it, though any may merge it.
func (s *Store) Compute(ctx context.Context, shard Shard) error {
	if shard != (Shard{}) && (shard.Index < 0 || shard.Index >= shard.Count) {
		return fmt.Errorf("there is no shard %v", shard)
	}
	gaps, err := s.gaps()
	if err != nil {
		return err
	}
	gaps = within(gaps, shard.of(s.work.Rows))
	if gaps != nil && s.version != version() {
		return fmt.Errorf("%s %w: dynsim %s began it, and this is %s, whose numbers may differ", s.folder, ErrOtherStudy, s.version, version())
	}
	return s.work.computeChunks(ctx, gaps, storedBytes, func(first int, rows []float64) error {
		return cmp.Or(s.keepWarnings(), s.save(first, rows))
	})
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
			if s.work.Progress != nil {
				s.work.Progress(float64(next) / float64(s.work.Rows))
			}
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

// keepWarnings gives each warning a file, so that it reaches the process that merges.
func (s *Store) keepWarnings() error {
	if s.work.Warnings == nil {
		return nil
	}
	for _, warning := range s.work.Warnings() {
		name := fmt.Sprintf("%08x%s", crc32.ChecksumIEEE([]byte(warning)), warningSuffix)
		if _, err := os.Stat(s.Path(name)); err == nil {
			continue
		}
		if err := s.write(name, []byte(warning)); err != nil {
			return err
		}
	}
	return nil
}

const warningSuffix = ".warning"

// Warnings returns the first few that the work gave, in any process that computed rows.
func (s *Store) Warnings() (warnings []string) {
	const most = 10
	names, _ := s.files() // Merge reports a folder that cannot be read
	for _, name := range names {
		if strings.HasSuffix(name, warningSuffix) && len(warnings) < most {
			text, _ := os.ReadFile(s.Path(name))
			warnings = append(warnings, string(text))
		}
	}
	return warnings
}
