package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

const (
	progressDelay = 500 * time.Millisecond // quicker work shows no bar
	progressTotal = 1 << 20
)

type progressBar struct {
	mutex     sync.Mutex
	container *mpb.Progress
	bar       *mpb.Bar
	removed   bool
}

// progress returns a function that is told the fraction of the work that is
// done, from any goroutine. On a terminal, long work then shows a bar with the
// time left, until the job ends or starts another.
func (j *job) progress(label string) func(fraction float64) {
	j.bar.remove()
	if file, ok := j.stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return func(float64) {}
	}
	p, start := &progressBar{}, time.Now()
	j.bar = p
	next := start.Add(progressDelay)
	return func(fraction float64) {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if p.removed || time.Now().Before(next) {
			return
		}
		next = time.Now().Add(progressDelay / 10)
		if p.bar == nil {
			p.container = mpb.New(mpb.WithOutput(j.stderr), mpb.WithWidth(40))
			p.bar = p.container.AddBar(progressTotal, mpb.BarRemoveOnComplete(),
				mpb.PrependDecorators(decor.Name(label+" ")),
				mpb.AppendDecorators(decor.Percentage(), decor.Name(", "), decor.NewAverageETA(decor.ET_STYLE_GO, start, nil), decor.Name(" left")))
		}
		p.bar.SetCurrent(int64(fraction * (progressTotal - 1)))
	}
}

// print writes a line above the bar if that is shown, and otherwise to w. p may be nil.
func (p *progressBar) print(w io.Writer, line string) {
	if p != nil {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if p.bar != nil && !p.removed {
			w = p.container
		}
	}
	fmt.Fprintln(w, line)
}

// remove takes the bar off the terminal. p may be nil.
func (p *progressBar) remove() {
	if p == nil {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.bar != nil && !p.removed {
		p.bar.Abort(true)
		p.container.Wait()
	}
	p.removed = true
}
