// Package chunks computes a large table piece by piece, in constant memory.
//
// It knows nothing of what the rows mean. [Work.Stream] hands them on as they are
// done. A [Store] keeps them in a folder, so that the work outlives a crash and
// can be divided among processes and machines.
package chunks

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// Work is a table of numbers, any rows of which can be computed on their own.
type Work struct {
	Rows, Width int
	// Grain is the fewest rows that keep all cores busy, or 0 for 1.
	Grain int
	// Compute fills whole rows, from the one numbered first. A row must depend on
	// its number alone: where chunks begin and end differs from one time to the next.
	Compute func(ctx context.Context, first int, rows []float64) error
	// Progress, if set, is told the share of a call's rows that is done.
	Progress func(done float64)
	// Warnings, if set, returns what a user should know of the rows so far. A [Store] keeps
	// them with the chunks, and may ask while rows are being computed.
	Warnings func() []string
}

func (w Work) check() error {
	if w.Rows < 0 || w.Width < 1 || w.Compute == nil {
		return fmt.Errorf("chunks: a Work needs Compute, a Width of 1 or more and Rows of 0 or more; it has Rows %d and Width %d", w.Rows, w.Width)
	}
	return nil
}

type reporterKey struct{}

// Reporter returns a function by which a long call of Compute may say, from any goroutine, that
// so many more rows' worth of its work is done. It is nil if nobody follows the progress.
func Reporter(ctx context.Context) func(rows float64) {
	report, _ := ctx.Value(reporterKey{}).(func(float64))
	return report
}

// Shard is part Index, from 0, of Count equal parts of the rows. The zero Shard is all of them.
type Shard struct{ Index, Count int }

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// A span is the rows from first up to end.
type span struct{ first, end int }

func (s Shard) of(rows int) span {
	if s.Count == 0 {
		return span{0, rows}
	}
	edge := func(index int) int {
		high, low := bits.Mul64(uint64(rows), uint64(index))
		quotient, _ := bits.Div64(high, low, uint64(s.Count))
		return int(quotient)
	}
	return span{edge(s.Index), edge(s.Index + 1)}
}

func rowsIn(spans []span) (rows int) {
	for _, s := range spans {
		rows += s.end - s.first
	}
	return rows
}

// A Sink takes whole rows, from the one numbered first. It must not keep the slice.
type Sink func(first int, rows []float64) error

const (
	streamBytes = 1 << 20 // of a chunk that is handed on: small enough to stay in the cache
	storedBytes = 4 << 20 // of one that is kept: large enough for few files

	// A chunk takes a tenth of the time so far, within these bounds. So a crash
	// loses little, and a long study does not make a file every second.
	shortestChunk, longestChunk = time.Second, 5 * time.Minute
	chunksSoFar                 = 10
	mostGrowth                  = 8 // of the rows of one call over the last, since rows may differ in cost
)

// Stream computes all rows, and gives them to sink in order.
func (w Work) Stream(ctx context.Context, sink Sink) error {
	if err := w.check(); err != nil {
		return err
	}
	return w.computeChunks(ctx, []span{{0, w.Rows}}, streamBytes, sink)
}

// computeChunks computes the spans chunk by chunk. The sink takes one chunk while the next is computed.
func (w Work) computeChunks(ctx context.Context, spans []span, chunkBytes int, sink Sink) error {
	grain := max(w.Grain, 1)
	p := chunkSizer{Work: w, began: time.Now(), grain: grain, step: grain, total: rowsIn(spans)}
	most := max(chunkBytes/8/w.Width/grain, 1) * grain
	sinking, ctx := errgroup.WithContext(ctx)
	sinking.SetLimit(1)
	if w.Progress != nil {
		ctx = context.WithValue(ctx, reporterKey{}, p.report)
	}
	var buffer, spare []float64
	for _, s := range spans {
		for s.first < s.end {
			if buffer == nil {
				buffer = make([]float64, min(most, p.total)*w.Width)
			}
			first := s.first
			rows, err := p.fill(ctx, first, buffer[:min(most, s.end-first)*w.Width])
			if len(rows) > 0 {
				sinking.Go(func() error { return sink(first, rows) })
			}
			if err != nil {
				return cmp.Or(sinking.Wait(), err) // a sink that fails cancels the work, and is the cause
			}
			s.first, buffer, spare = first+len(rows)/w.Width, spare, buffer
		}
	}
	return sinking.Wait()
}

// A chunkSizer sizes chunks by the clock, since a row may take nanoseconds or hours.
type chunkSizer struct {
	Work
	began       time.Time
	grain, step int // step is the rows of the next call to Compute
	done, total int

	mutex   sync.Mutex
	partial float64 // the rows' worth that the current call has reported
}

func (p *chunkSizer) report(rows float64) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.partial += rows
	p.Progress(min((float64(p.done)+p.partial)/float64(p.total), 1))
}

// fill computes rows until the buffer is full or the chunk's time is up. It returns those that are done, also beside an error.
func (p *chunkSizer) fill(ctx context.Context, first int, buffer []float64) ([]float64, error) {
	opened := time.Now()
	target := min(max(opened.Sub(p.began)/chunksSoFar, shortestChunk), longestChunk)
	filled, room := 0, len(buffer)/p.Width
	for filled < room && time.Since(opened) < target/2 {
		count, started := min(p.step, room-filled), time.Now()
		err := ctx.Err()
		if err == nil {
			err = p.Compute(ctx, first+filled, buffer[filled*p.Width:(filled+count)*p.Width])
		}
		if err != nil {
			return buffer[:filled*p.Width], err
		}
		filled, p.done, p.partial = filled+count, p.done+count, 0
		if count == p.step {
			growth := min(float64(target)/float64(time.Since(started)+1), mostGrowth)
			p.step = max(int(growth*float64(count))/p.grain, 1) * p.grain
		}
		if p.Progress != nil {
			p.report(0)
		}
	}
	return buffer[:filled*p.Width], nil
}
