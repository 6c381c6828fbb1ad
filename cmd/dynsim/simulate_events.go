package main

import (
	"fmt"
	"strings"

	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/ode"
)

// mostListedEvents bounds the memory of the JSON's list. events.csv has them all.
const mostListedEvents = 200_000

// recordEvents streams the events to events.csv, lists them in the JSON, and draws their raster.
func recordEvents(s *simulation) error {
	var listed []object
	s.onStop = append(s.onStop, func(*ode.Result) error {
		s.report("events", listed)
		return nil
	})
	if len(s.system.Events) == 0 {
		return nil
	}
	table, err := s.stream("events", []string{"t", "element", "name"})
	if err != nil {
		return err
	}
	firings, total := figure.NewFirings(s.system), 0
	s.onEvent = append(s.onEvent, func(e ode.Event) error {
		total++
		if s.flags.json && total <= mostListedEvents {
			entry := object{{"name", e.Name}, {"t", e.T}}
			if len(s.system.Events[e.Index].When.Shape) > 0 {
				entry.set("element", e.Element)
			}
			listed = append(listed, entry)
		}
		if !s.flags.noPlots {
			firings.Add(e)
		}
		return table.WriteRow([]float64{e.T, float64(e.Element)}, e.Name)
	})
	s.onStop = append(s.onStop, func(r *ode.Result) error {
		var counts []string
		for i, fired := range r.Firings {
			counts = append(counts, fmt.Sprintf("%d %s", fired, s.system.Events[i].Name))
		}
		s.say("Events: %s", strings.Join(counts, ", "))
		if s.flags.json && total > len(listed) {
			s.warn("the list of events holds the first %d of %d; events.csv has them all", len(listed), total)
		}
		s.draw("raster", func() *figure.Figure { return firings.Raster(s.title(), r.T) })
		return nil
	})
	return nil
}
