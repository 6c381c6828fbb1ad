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
	out   io.Writer
	label string
	start time.Time

	mutex     sync.Mutex
	container *mpb.Progress
	bar       *mpb.Bar
	next      time.Time // before which it is not drawn again
	removed   bool
}

// newProgressBar returns one that never shows unless out is a terminal.
func newProgressBar(out io.Writer, label string) *progressBar {
	file, isFile := out.(*os.File)
	start, shows := time.Now(), isFile && term.IsTerminal(int(file.Fd()))
	return &progressBar{out: out, label: label, start: start, next: start.Add(progressDelay), removed: !shows}
}

// set shows the fraction of the work that is done.
func (p *progressBar) set(fraction float64) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.removed || time.Now().Before(p.next) {
		return
	}
	p.next = time.Now().Add(progressDelay / 10)
	if p.bar == nil {
		p.container = mpb.New(mpb.WithOutput(p.out), mpb.WithWidth(40))
		p.bar = p.container.AddBar(progressTotal, mpb.BarRemoveOnComplete(),
			mpb.PrependDecorators(decor.Name(p.label+" ")),
			mpb.AppendDecorators(decor.Percentage(), decor.Name(", "), decor.NewAverageETA(decor.ET_STYLE_GO, p.start, nil), decor.Name(" left")))
	}
	p.bar.SetCurrent(int64(fraction * (progressTotal - 1)))
}

// print writes a line, above the bar if that is shown.
func (p *progressBar) print(line string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	w := p.out
	if p.bar != nil && !p.removed {
		w = p.container
	}
	fmt.Fprintln(w, line)
}

// remove takes the bar off the terminal.
func (p *progressBar) remove() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.bar != nil && !p.removed {
		p.bar.Abort(true)
		p.container.Wait()
	}
	p.removed = true
}
