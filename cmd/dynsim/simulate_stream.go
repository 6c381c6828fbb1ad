package main

import (
	"os"

	"github.com/dynsim/dynsim/data"
)

// A stream is a table that grows with the run. It is NAME.csv if the run is
// completed, and otherwise NAME.partial.csv, which leaves an earlier whole table alone.
type stream struct {
	*data.Writer
	partial, whole string
}

func (s *simulation) stream(name string, header []string) (*data.Writer, error) {
	table := &stream{partial: s.output(name + ".partial.csv"), whole: s.output(name + ".csv")}
	err := s.canWrite(table.whole)
	if err != nil {
		return nil, err
	}
	if table.Writer, err = data.Create(table.partial, s.system.Captions(header), s.inputs...); err != nil {
		return nil, err
	}
	s.streams = append(s.streams, table)
	return table.Writer, nil
}

func (s *simulation) closeStreams(complete bool) error {
	for _, table := range s.streams {
		if err := table.Commit(); err != nil {
			return err
		}
		if !complete {
			s.wrote(table.partial)
			continue
		}
		if err := os.Rename(table.partial, table.whole); err != nil {
			return err
		}
		s.wrote(table.whole)
	}
	return nil
}

func (s *simulation) discardStreams() {
	for _, table := range s.streams {
		table.Discard()
	}
}
