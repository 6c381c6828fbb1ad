package main

import (
	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/hopfield"
	"github.com/dynsim/dynsim/ode"
)

// reportRecall says which stored pattern a Hopfield network ended on, and draws it beside the cue.
func reportRecall(s *simulation) error {
	memory := hopfield.MemoryOf(s.system)
	if memory == nil {
		return nil
	}
	var overlaps *figure.Recording
	if !s.flags.noPlots {
		overlaps = s.follow(model.Quantity{Name: "overlap", Node: s.system.Lookup("overlap")})
	}
	s.onEnd = append(s.onEnd, func(r *ode.Result) error {
		match, cue, recalled := memory.Match(r.Final), s.system.Initial(), hopfield.Signs(r.Final)
		s.results = object{
			{"overlaps", match.Overlaps}, {"nearest", match.Nearest}, {"reversed", match.Reversed},
			{"wrong", match.Wrong}, {"recalled", recalled},
		}
		s.say("Recall: %v", match)
		if match.Faded() {
			s.warn("no stored pattern holds; recall needs a cue near a pattern and a gain well above 1, such as gain: 5")
		}
		s.draw("recall", func() *figure.Figure { return figure.Recall(s.title(), memory, cue, r.Final) })
		s.draw("patterns", func() *figure.Figure { return figure.Patterns("Stored patterns", memory) })
		s.draw("overlaps", func() *figure.Figure { return overlaps.TimeSeries(s.title()) })
		return s.columnTable("recall.csv", []string{"cue", "recalled"}, cue, recalled)
	})
	return nil
}
