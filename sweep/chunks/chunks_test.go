package chunks

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// counting is work whose numbers count up from 0. It adds the rows that it computes to a tally.
func counting(rows int, tally *atomic.Int64) Work {
	const width = 3
	return Work{Rows: rows, Width: width, Compute: func(_ context.Context, first int, rows []float64) error {
		for i := range rows {
			rows[i] = float64(first*width + i)
		}
		tally.Add(int64(len(rows) / width))
		return nil
	}}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string, work Work, study any, options *Options) *Store {
	t.Helper()
	s, err := Open(path, work, study, options)
	check(t, err)
	t.Cleanup(s.Close)
	return s
}

func requireAllRows(t *testing.T, work Work, source func(context.Context, Sink) error) {
	t.Helper()
	next := 0
	check(t, source(t.Context(), func(first int, rows []float64) error {
		for i, x := range rows {
			if x != float64(next) || first*work.Width+i != next {
				return errors.New("a number is out of place")
			}
			next++
		}
		return nil
	}))
	if next != work.Rows*work.Width {
		t.Fatalf("got %d numbers, want %d", next, work.Rows*work.Width)
	}
}

func TestStreamGivesEveryRowInOrder(t *testing.T) {
	for _, rows := range []int{1, 7, 200_001} {
		work, last := counting(rows, new(atomic.Int64)), 0.0
		work.Grain, work.Progress = 16, func(done float64) { last = done }
		if requireAllRows(t, work, work.Stream); last != 1 {
			t.Errorf("progress ends at %g", last)
		}
	}
}

func TestAnyMixOfShardsAndInterruptionsComputesEachRowOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		var tally atomic.Int64
		path, work := filepath.Join(t.TempDir(), "s"), counting(1+random.IntN(3000), &tally)
		for range 4 {
			ctx, cancel := context.WithCancel(t.Context())
			stopping, calls := work, random.IntN(4)
			stopping.Progress = func(float64) {
				if calls--; calls < 0 {
					cancel()
				}
			}
			s, count := open(t, path, stopping, "study", nil), 1+random.IntN(9)
			if err := s.Compute(ctx, Shard{random.IntN(count), count}); !errors.Is(err, context.Canceled) {
				check(t, err)
			}
			cancel()
			s.Close()
		}
		s := open(t, path, work, "study", nil)
		check(t, s.Compute(t.Context(), Shard{}))
		if requireAllRows(t, work, s.Merge); tally.Load() != int64(work.Rows) {
			t.Errorf("computed %d rows of %d", tally.Load(), work.Rows)
		}
		check(t, s.Remove())
		if left, _ := os.ReadDir(filepath.Dir(path)); len(left) > 0 {
			t.Errorf("%v is left", left)
		}
	}
}

func TestOverlappingShardsAtOnceCorruptNothing(t *testing.T) {
	path, work := filepath.Join(t.TempDir(), "s"), counting(5000, new(atomic.Int64))
	var group sync.WaitGroup
	for _, shard := range []Shard{{0, 2}, {1, 2}, {0, 3}, {1, 3}, {1, 3}, {}} {
		group.Go(func() {
			s, err := Open(path, work, "study", &Options{Shared: true})
			if err == nil {
				defer s.Close()
				err = s.Compute(t.Context(), shard)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	requireAllRows(t, work, open(t, path, work, "study", nil).Merge)
}

// half returns the path of a closed store that holds the first half of the work.
func half(t *testing.T, work Work, study any) string {
	path := filepath.Join(t.TempDir(), "s")
	s := open(t, path, work, study, nil)
	check(t, s.Compute(t.Context(), Shard{0, 2}))
	s.Close()
	return path
}

func TestAnUnfinishedStudyIsKeptFromOthers(t *testing.T) {
	work := counting(100, new(atomic.Int64))
	path := half(t, work, map[string]int{"seed": 1})
	var stored struct{ Seed int }
	if found, err := Study(path, &stored); !found || err != nil || stored.Seed != 1 {
		t.Errorf("the stored study is %v: %v, %v", stored, found, err)
	}
	_, err := Open(path, work, map[string]int{"seed": 2}, nil)
	if !errors.Is(err, ErrOtherStudy) || !strings.Contains(err.Error(), `"seed" it has 1 where this one has 2`) {
		t.Errorf("another study: %v", err)
	}
	s := open(t, path, work, map[string]int{"seed": 1}, &Options{Source: "other words"})
	if missing, lacking, _ := s.Missing(4); missing != 50 || !slices.Equal(lacking, []int{2, 3}) {
		t.Errorf("%d rows are missing, in shards %v", missing, lacking)
	}
	if _, err := Open(path, work, nil, &Options{Restart: true}); !errors.Is(err, ErrBusy) {
		t.Errorf("a restart while it is open: %v", err)
	}
	s.Close()
	if missing, _, _ := open(t, path, work, nil, &Options{Restart: true}).Missing(1); missing != 100 {
		t.Errorf("after a restart, %d rows are missing", missing)
	}
}

func TestChunksOfAnotherStudyAreIgnored(t *testing.T) {
	work := counting(100, new(atomic.Int64))
	other, s := half(t, work, "other"), open(t, filepath.Join(t.TempDir(), "s"), work, "study", nil)
	foreign, _ := filepath.Glob(other + ".chunks/*.chunk")
	check(t, os.Rename(foreign[0], s.Path(filepath.Base(foreign[0]))))
	if missing, _, _ := s.Missing(1); missing != 100 {
		t.Errorf("%d rows are missing", missing)
	}
}

func TestADamagedChunkIsComputedAgain(t *testing.T) {
	for _, damage := range []func([]byte) []byte{
		func(b []byte) []byte { return b[:len(b)/2] },
		func(b []byte) []byte { b[9]++; return b },
	} {
		work := counting(100, new(atomic.Int64))
		s := open(t, half(t, work, "study"), work, "study", nil)
		files, _ := filepath.Glob(s.Path("*.chunk"))
		content, err := os.ReadFile(files[0])
		check(t, errors.Join(err, os.WriteFile(files[0], damage(content), 0o666), s.Compute(t.Context(), Shard{})))
		if err := s.Merge(t.Context(), func(int, []float64) error { return nil }); !errors.Is(err, ErrIncomplete) {
			t.Fatalf("merge: %v", err)
		}
		check(t, s.Compute(t.Context(), Shard{}))
		requireAllRows(t, work, s.Merge)
	}
}

func TestAnotherVersionMergesButAddsNothing(t *testing.T) {
	path, work := filepath.Join(t.TempDir(), "s"), counting(100, new(atomic.Int64))
	s := open(t, path, work, "study", nil)
	check(t, s.write(manifestName, bytes.Replace(s.manifest, []byte(version()), []byte("v0.0.1"), 1)))
	s.Close()
	s = open(t, path, work, "study", nil)
	if err := s.Compute(t.Context(), Shard{}); !errors.Is(err, ErrOtherStudy) || !strings.Contains(err.Error(), "v0.0.1") {
		t.Fatalf("compute: %v", err)
	}
	check(t, work.Stream(t.Context(), s.save)) // as the old version would
	check(t, s.Compute(t.Context(), Shard{}))
	requireAllRows(t, work, s.Merge)
}

func TestWarningsReachTheProcessThatMerges(t *testing.T) {
	work := counting(100, new(atomic.Int64))
	warning := work
	warning.Warnings = func() []string { return []string{"mind the step"} }
	if got := open(t, half(t, warning, "study"), work, "study", nil).Warnings(); !slices.Equal(got, warning.Warnings()) {
		t.Errorf("got %q", got)
	}
}
