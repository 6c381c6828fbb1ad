package simd

import (
	"math"
	"slices"
)

// A ref is the position of the statement that computes one vector.
type ref int32

// Value is a group of vectors that go through the same operations side by side,
// so that their latencies overlap. A group of one serves any other.
type Value []ref

// Lowering writes a function in the primitive operations.
type Lowering func(b *Builder, args ...Value) Value

type statement struct {
	op   Op
	args [4]ref
	imm  uint64
	at   Address
}

// A calculation is what identifies an arithmetic statement, in a key that hashes quickly.
type calculation struct {
	op, imm int32
	args    [4]ref
}

// Builder collects a program. It computes nothing twice within a stretch of
// straight-line code, and passes stored values on to later loads. Only constants
// and carried values cross the edge of a loop.
type Builder struct {
	// Width is the number of lanes.
	Width int

	statements []statement
	constants  map[uint64]ref
	computed   map[calculation]ref
	memory     map[Buffer][]access
	// staleAt tells where a store may first overwrite what a load read.
	staleAt map[ref]ref
	carries map[ref]Value // what enters each Loop, and leaves each End
	depth   int
}

// An access records which value an address is known to hold.
type access struct {
	op    Op // Load or Splat
	index Index
	value ref
}

// NewBuilder returns an empty program for vectors of the given width.
func NewBuilder(width int) *Builder {
	return &Builder{
		Width: width, constants: map[uint64]ref{}, computed: map[calculation]ref{},
		memory: map[Buffer][]access{}, staleAt: map[ref]ref{}, carries: map[ref]Value{},
	}
}

func (b *Builder) append(s statement) ref {
	b.statements = append(b.statements, s)
	return ref(len(b.statements) - 1)
}

// Bits returns the given bits in every lane.
func (b *Builder) Bits(bits uint64) Value {
	r, ok := b.constants[bits]
	if !ok {
		r = b.append(statement{op: Const, imm: bits})
		b.constants[bits] = r
	}
	return Value{r}
}

// Number returns x in every lane.
func (b *Builder) Number(x float64) Value { return b.Bits(math.Float64bits(x)) }

func (b *Builder) constant(v Value) (x float64, ok bool) {
	s := b.statements[v[0]]
	return math.Float64frombits(s.imm), s.op == Const && !slices.ContainsFunc(v, func(r ref) bool { return r != v[0] })
}

// Do applies an arithmetic operation.
func (b *Builder) Do(op Op, args ...Value) Value { return b.DoBy(op, 0, args...) }

// DoBy applies an operation that has an immediate argument.
func (b *Builder) DoBy(op Op, imm int, args ...Value) Value {
	count := 0
	for _, arg := range args {
		count = max(count, len(arg))
	}
	result := make(Value, count)
	for i := range result {
		s := statement{op: op, imm: uint64(imm)}
		for k, arg := range args {
			s.args[k] = arg[i%len(arg)]
		}
		key := calculation{int32(op), int32(imm), s.args}
		r, ok := b.computed[key]
		if !ok {
			r = b.append(s)
			b.computed[key] = r
		}
		result[i] = r
	}
	return result
}

// Read returns a Load or Splat of an address.
func (b *Builder) Read(op Op, at Address) Value {
	for _, known := range slices.Backward(b.memory[at.Buffer]) {
		if known.op == op && known.index == at.Index {
			return Value{known.value}
		}
	}
	r := b.append(statement{op: op, at: at})
	b.remember(at.Buffer, access{op, at.Index, r})
	return Value{r}
}

// Widen reads float32 from memory that does not change.
func (b *Builder) Widen(at Address) Value { return Value{b.append(statement{op: Widen, at: at})} }

// Prefetch asks for a cache line. The address need not be valid.
func (b *Builder) Prefetch(at Address) { b.append(statement{op: Prefetch, at: at}) }

// Gather reads by Gather, GatherRun or GatherOne, at an address plus the integers in a vector.
func (b *Builder) Gather(op Op, at Address, offsets Value) Value {
	return Value{b.append(statement{op: op, at: at, args: [4]ref{offsets[0]}})}
}

// Write stores one vector by Store, or by StoreOne if all its lanes are equal.
func (b *Builder) Write(op Op, at Address, v Value) {
	written := access{Load, at.Index, v[0]}
	if op == StoreOne {
		written.op = Splat
	}
	b.memory[at.Buffer] = slices.DeleteFunc(b.memory[at.Buffer], func(known access) bool {
		overlaps := b.overlap(known, written)
		if overlaps {
			b.forget(at.Buffer, known)
		}
		return overlaps
	})
	b.append(statement{op: op, at: at, args: [4]ref{v[0]}})
	b.remember(at.Buffer, written)
}

func (b *Builder) overlap(x, y access) bool {
	end := func(a access) int32 {
		if a.op == Splat {
			return a.index.Const + 1
		}
		return a.index.Const + int32(b.Width)
	}
	return x.index.Per != y.index.Per || x.index.Const < end(y) && y.index.Const < end(x)
}

// remember keeps only the recent accesses, so that building stays linear.
func (b *Builder) remember(buffer Buffer, a access) {
	const most = 128
	known := b.memory[buffer]
	if len(known) == most {
		if buffer.Space != Pool {
			b.forget(buffer, known[0])
		}
		known = known[1:]
	}
	b.memory[buffer] = append(known, a)
}

func (b *Builder) forget(buffer Buffer, a access) {
	if s := b.statements[a.value]; (s.op == Load || s.op == Splat) && s.at == (Address{buffer, a.index}) && b.staleAt[a.value] == 0 {
		b.staleAt[a.value] = ref(len(b.statements))
	}
}

// edge ends a stretch of straight-line code, and returns the values that it
// carries as the next stretch knows them.
func (b *Builder) edge(s statement, carry Value) Value {
	b.carries[b.append(s)] = carry
	b.computed, b.memory = map[calculation]ref{}, map[Buffer][]access{}
	after := make(Value, len(carry))
	for i := range after {
		after[i] = b.append(statement{op: carried, imm: uint64(i)})
	}
	return after
}

// Loop runs body for each count from 0 up to rounds, and threads some values
// through the rounds. Past [MaxLoops] it writes them out.
func (b *Builder) Loop(rounds int, carry Value, body func(count Index, carry Value) Value) Value {
	if rounds < 2 || b.depth == MaxLoops {
		for count := range rounds {
			carry = body(Index{Const: int32(count)}, carry)
		}
		return carry
	}
	return b.loop(Index{}, rounds, carry, body)
}

// VaryingLoop is a [Builder.Loop] whose rounds may depend on the counts of the loops around
// it. If they do, there must always be at least one.
func (b *Builder) VaryingLoop(rounds Index, carry Value, body func(count Index, carry Value) Value) Value {
	if rounds.Per == [MaxLoops]int32{} {
		return b.Loop(int(rounds.Const), carry, body)
	}
	return b.loop(Index{}.Plus(-1, rounds), 0, carry, body)
}

// loop runs a counter from first up to end.
func (b *Builder) loop(first Index, end int, carry Value, body func(count Index, carry Value) Value) Value {
	count := Index{}.Plus(-1, first)
	count.Per[b.depth] = 1
	b.depth++
	carry = body(count, b.edge(statement{op: Loop, at: Address{Index: first}}, carry))
	b.depth--
	return b.edge(statement{op: End, imm: uint64(end)}, carry)
}

// Repeat begins the loop that the program's caller counts.
func (b *Builder) Repeat() { b.edge(statement{op: Repeat}, nil) }

// Until ends that loop, early once the element at stop is not 0.
func (b *Builder) Until(stop Address) { b.edge(statement{op: Until, at: stop}, nil) }
