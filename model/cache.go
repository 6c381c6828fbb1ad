package model

import (
	"slices"
	"sync"

	"github.com/dynsim/dynsim/expr"
)

// maxCached bounds the memory that a system holds in compiled programs. A study uses a handful.
const maxCached = 16

// Cached returns what build makes, and keeps it for systems with the same graphs, such as those
// that [System.WithInputs] returns. The key must be comparable, and must hold everything else
// that the result depends on. Goroutines that ask at once wait for one call of build.
func Cached[T any](s *System, key any, build func() (T, error)) (T, error) {
	if s.cache == nil {
		return build()
	}
	value, err := s.cache.lookUp(cacheEntry{key, s.identity(), sync.OnceValues(func() (any, error) { return build() })})()
	return value.(T), err
}

// stopMark stands in an identity for the Stop of an event.
var stopMark = expr.Var("stop", nil)

// identity lists the nodes that tell the system's equations from any others.
func (s *System) identity() []*expr.Node {
	nodes := append(dereferenced(s.graphs()), s.Arguments()...)
	for _, e := range s.Events {
		for _, reset := range e.Set {
			nodes = append(nodes, s.States[reset.State].Var)
		}
		if e.Stop {
			nodes = append(nodes, stopMark)
		}
		nodes = append(nodes, e.When)
	}
	return nodes
}

func (c *cache) lookUp(wanted cacheEntry) func() (any, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, entry := range c.entries {
		if entry.key == wanted.key && slices.Equal(entry.graphs, wanted.graphs) {
			return entry.value
		}
	}
	if len(c.entries) == maxCached {
		c.entries = slices.Delete(c.entries, 0, 1)
	}
	c.entries = append(c.entries, wanted)
	return wanted.value
}
