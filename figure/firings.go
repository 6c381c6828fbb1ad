package figure

import (
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// Firings keeps the events of one run for their raster, in bounded memory.
type Firings struct {
	system *model.System
	trains []Train
	rows   int // the size of the largest condition
	count  int
	latest map[[2]int]float64 // by event and row of pixels, once there are many
}

// NewFirings returns an empty record of a system's events.
func NewFirings(system *model.System) *Firings {
	f := &Firings{system: system, latest: map[[2]int]float64{}}
	for _, event := range system.Events {
		f.trains, f.rows = append(f.trains, Train{Name: event.Name}), max(f.rows, event.When.Shape.Size())
	}
	return f
}

// Add records an event. Past a large number, it drops those that would fall on a pixel already drawn.
func (f *Firings) Add(e ode.Event) {
	const many, across, down = 100_000, 1200, 600
	if f.count++; f.count > many {
		line := [2]int{e.Index, e.Element * down / f.rows}
		if last, ok := f.latest[line]; ok && e.T-last < (f.system.End-f.system.Start)/across {
			return
		}
		f.latest[line] = e.T
	}
	row := e.Element
	if f.rows == 1 {
		row = e.Index
	}
	train := &f.trains[e.Index]
	train.T, train.Rows = append(train.T, e.T), append(train.Rows, float64(row))
}

// Raster draws the events up to a time: a row for each element of a population, or else for each kind of event.
func (f *Firings) Raster(title string, end float64) *Figure {
	if f.rows > 1 {
		return New(title, Raster("element", f.rows, f.system.Start, end, f.trains...))
	}
	p := Raster("", len(f.trains), f.system.Start, end, f.trains...)
	p.keys = nil
	for _, train := range f.trains {
		p.Y.Names = append(p.Y.Names, train.Name)
	}
	return New(title, p)
}
