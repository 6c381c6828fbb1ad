// Package simd builds programs for an abstract vector machine: counted loops
// around straight-line arithmetic on vectors of float64. It also writes the
// elementary functions in that arithmetic, and assigns registers.
package simd

// Op is an operation on whole vectors, lane by lane unless stated.
type Op uint8

// The operations, on the arguments a, b, c and d.
const (
	Const     Op = iota // the bits Imm in every lane
	Load                // neighbouring elements from an address
	Splat               // one element from an address, in every lane
	Widen               // neighbouring float32 from an address, as float64
	Prefetch            // nothing, but a hint that an address will soon be read
	Gather              // the elements at an address plus the integers a
	GatherRun           // neighbouring elements from an address plus the integer in the first lane of a
	GatherOne           // the first of those, in every lane
	Store               // a to an address
	StoreOne            // the first lane of a to an address

	Add
	Sub
	Mul
	Div
	Sqrt
	Floor
	Min       // NaN if b is NaN; anything if only a is
	Max       // as Min
	MulAdd    // a*b + c, rounded once
	MulSub    // a*b - c
	NegMulAdd // c - a*b

	And
	Or
	Xor
	IntAdd
	ShiftLeft  // by Imm bits
	ShiftRight // by Imm bits, filling with zeros
	Swap       // lane i takes lane i^Imm

	IfLess   // c where a < b, and otherwise d
	IfAtMost // c where a <= b, and otherwise d
	IfEqual  // c where a == b, and otherwise d

	Loop   // sets the counter of its depth to the index of its address
	End    // adds 1 to that counter, and repeats the Loop while it is below Imm
	Repeat // begins the outermost loop, whose rounds the caller sets
	Until  // ends a Repeat, early if the element at an address is not 0

	carried // a value that is in register Imm after a Loop or End
)

// Arity returns the number of arguments.
func (op Op) Arity() int {
	switch op {
	case Const, Load, Splat, Widen, Prefetch, Loop, End, Repeat, Until, carried:
		return 0
	case Gather, GatherRun, GatherOne, Store, StoreOne, Sqrt, Floor, ShiftLeft, ShiftRight, Swap:
		return 1
	case MulAdd, MulSub, NegMulAdd:
		return 3
	case IfLess, IfAtMost, IfEqual:
		return 4
	}
	return 2
}

// hasEffect reports whether an operation is needed even if nothing uses its result.
func (op Op) hasEffect() bool {
	return op == Prefetch || op == Store || op == StoreOne || op == Loop || op == End
}

// commutes reports whether a and b may change places.
func (op Op) commutes() bool {
	switch op {
	case Add, Mul, MulAdd, MulSub, NegMulAdd, And, Or, Xor, IntAdd, IfEqual:
		return true
	}
	return false
}

const (
	// MaxWidth is the most lanes in a vector.
	MaxWidth = 8
	// MaxLoops is how deeply loops may nest.
	MaxLoops = 5
)

// Space is one of the blocks of memory that a program is given.
type Space uint8

// The spaces.
const (
	Variables Space = iota // kept between runs
	Scratch                // temporary
	Pool                   // constants, shared by all threads
	Literals               // the program's own numbers
	Spaces                 // how many there are
)

// Index is a number of elements: Const plus each loop's counter times its factor.
type Index struct {
	Const int32
	Per   [MaxLoops]int32
}

// Plus returns i + factor*j.
func (i Index) Plus(factor int, j Index) Index {
	i.Const += int32(factor) * j.Const
	for depth, per := range j.Per {
		i.Per[depth] += int32(factor) * per
	}
	return i
}

// Offset returns i + n.
func (i Index) Offset(n int) Index {
	i.Const += int32(n)
	return i
}

// DivMod divides by n, which must divide each factor.
func (i Index) DivMod(n int) (quotient Index, rest int) {
	quotient.Const = i.Const / int32(n)
	for depth, per := range i.Per {
		quotient.Per[depth] = per / int32(n)
	}
	return quotient, int(i.Const) % n
}

// Buffer is where an array starts. Different buffers never hold the same element.
type Buffer struct {
	Space Space
	Start int32
}

// Address is an element of a buffer.
type Address struct {
	Buffer
	Index
}

// Offset returns the constant part of the address within its space.
func (a Address) Offset() int { return int(a.Start + a.Const) }

// Reg is a vector register.
type Reg int16

// InMemory stands for an argument that is read from the instruction's address.
const InMemory Reg = -1

// Instr is an operation with its registers assigned.
type Instr struct {
	Op Op
	// Broadcast says that the argument in memory is one element for all lanes.
	Broadcast bool
	Dst       Reg
	Src       [4]Reg
	Imm       int
	At        Address
}

// Machine is what the register allocator needs to know of a back end.
type Machine struct {
	Width, Registers int
	// MemoryArguments says that arithmetic can read its argument b, or the c of a
	// fused operation, from memory; Broadcasts, that one element will do for it.
	MemoryArguments, Broadcasts bool
}

// Program is ready for a back end.
type Program struct {
	Instrs   []Instr
	Literals []float64
	// ScratchSize counts the elements of the scratch space, spilled registers included.
	ScratchSize int
}
