package prove

import "container/heap"

// Queue gives back first the item with the least key.
type Queue[T any] struct{ entries entries[T] }

// Len returns the number of items.
func (q *Queue[T]) Len() int { return len(q.entries) }

// Push adds an item.
func (q *Queue[T]) Push(key float64, item T) { heap.Push(&q.entries, entry[T]{key, item}) }

// Pop removes the item with the least key.
func (q *Queue[T]) Pop() (key float64, item T) {
	e := heap.Pop(&q.entries).(entry[T])
	return e.key, e.item
}

type entry[T any] struct {
	key  float64
	item T
}

type entries[T any] []entry[T]

func (e entries[T]) Len() int           { return len(e) }
func (e entries[T]) Less(i, j int) bool { return e[i].key < e[j].key }
func (e entries[T]) Swap(i, j int)      { e[i], e[j] = e[j], e[i] }
func (e *entries[T]) Push(x any)        { *e = append(*e, x.(entry[T])) }

func (e *entries[T]) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}
