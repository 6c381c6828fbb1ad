package simd

import (
	"math"
	"slices"
)

const (
	never      = ref(math.MaxInt32)
	noRegister = Reg(-2)
	// nearby is how many statements ahead a second use makes a value worth a register.
	nearby = 24
)

// A place says where a value is.
type place struct {
	reg       Reg
	inMemory  bool // at home
	broadcast bool // home is one element
	spilled   bool // home is a spill slot
	home      Address
	next      ref // its next use
}

// The allocator drops dead statements and assigns registers in one pass. It
// evicts the value that is needed latest, and loads from memory only on use.
type allocator struct {
	Machine
	*Builder
	program   Program
	places    []place
	holders   []ref   // of each register, or never
	following [][]ref // for each argument of each live statement, the use after this one
	lastUse   []ref
	freeSlots []int32
}

// Allocate finishes the program. Spills go after scratchSize elements of the
// scratch space.
func (b *Builder) Allocate(m Machine, scratchSize int) Program {
	a := allocator{
		Machine: m, Builder: b, program: Program{ScratchSize: scratchSize},
		holders: slices.Repeat([]ref{never}, m.Registers),
	}
	a.findUses()
	for i, s := range b.statements {
		switch r := ref(i); {
		case s.op >= Loop && s.op != carried:
			a.crossEdge(r, s)
		case a.following[r] != nil:
			a.statement(r, s)
		}
	}
	return a.program
}

func (a *allocator) arguments(r ref) []ref {
	s := &a.statements[r]
	if s.op == Loop || s.op == End {
		return a.carries[r]
	}
	return s.args[:s.op.Arity()]
}

func (a *allocator) findUses() {
	count := len(a.statements)
	a.places = slices.Repeat([]place{{reg: noRegister, next: never}}, count)
	a.following, a.lastUse = make([][]ref, count), make([]ref, count)
	uses := make([]ref, 0, 3*count+1)
	for r := ref(count - 1); r >= 0; r-- {
		if op := a.statements[r].op; a.places[r].next == never && !op.hasEffect() {
			continue
		}
		start := len(uses)
		for _, arg := range a.arguments(r) {
			uses = append(uses, a.places[arg].next)
		}
		for _, arg := range a.arguments(r) {
			a.places[arg].next, a.lastUse[arg] = r, max(a.lastUse[arg], r)
		}
		a.following[r] = uses[start:]
	}
}

func (a *allocator) emit(in Instr) { a.program.Instrs = append(a.program.Instrs, in) }

func (a *allocator) statement(r ref, s statement) {
	p := &a.places[r]
	switch s.op {
	case Const:
		p.inMemory, p.broadcast = true, a.Broadcasts || !a.MemoryArguments
		p.home = Address{Buffer: Buffer{Literals, int32(len(a.program.Literals))}}
		for lane := 0; lane == 0 || lane < a.Machine.Width && !p.broadcast; lane++ {
			a.program.Literals = append(a.program.Literals, math.Float64frombits(s.imm))
		}
	case Load, Splat:
		p.inMemory, p.broadcast, p.home = true, s.op == Splat, s.at
		if stale := a.staleAt[r]; stale != 0 && stale < a.lastUse[r] {
			a.fetch(r, nil)
			p.inMemory = false
		}
	case Prefetch:
		a.emit(Instr{Op: s.op, At: s.at})
	case carried:
		a.hold(r, Reg(s.imm))
	default:
		a.operation(r, s)
	}
}

func (a *allocator) operation(r ref, s statement) {
	args, following := slices.Clone(a.arguments(r)), slices.Clone(a.following[r])
	in := Instr{Op: s.op, Imm: int(s.imm), At: s.at}
	operand := a.memoryArgument(r, s.op, args, following)
	for i, arg := range args {
		if i == operand {
			in.Src[i], in.At, in.Broadcast = InMemory, a.places[arg].home, a.places[arg].broadcast
		} else {
			in.Src[i] = a.fetch(arg, args)
		}
	}
	if s.op == Gather { // x86 wants the result apart from the indices
		in.Dst = a.freeRegister(args)
	}
	reused := noRegister
	for i, arg := range args {
		if a.places[arg].next = following[i]; following[i] == never && i != operand && (reused == noRegister || i == 2) {
			reused = in.Src[i] // best the addend, which a fused operation overwrites
		}
	}
	for _, arg := range args {
		if a.places[arg].next == never {
			a.release(arg)
		}
	}
	if s.op != Store && s.op != StoreOne {
		if s.op != Gather {
			if in.Dst = reused; reused == noRegister {
				in.Dst = a.freeRegister(args)
			}
		}
		a.hold(r, in.Dst)
	}
	a.emit(in)
}

// memoryArgument returns the argument that is best read in place, or -1. It may
// exchange the first two.
func (a *allocator) memoryArgument(r ref, op Op, args, following []ref) int {
	inPlace := func(i int) bool {
		p := a.places[args[i]]
		return p.reg == noRegister && (a.Broadcasts || !p.broadcast) && following[i]-r > nearby &&
			slices.Index(args, args[i]) == i && !slices.Contains(args[i+1:], args[i]) &&
			(!p.spilled || following[i] != never) // its slot would be free too soon
	}
	switch {
	case !a.MemoryArguments || len(args) < 2:
	case inPlace(1):
		return 1
	case op.commutes() && inPlace(0):
		args[0], args[1], following[0], following[1] = args[1], args[0], following[1], following[0]
		return 1
	case len(args) == 3 && inPlace(2):
		return 2
	}
	return -1
}

// fetch brings a value into a register without evicting any of keep.
func (a *allocator) fetch(r ref, keep []ref) Reg {
	if a.places[r].reg == noRegister {
		a.hold(r, a.freeRegister(keep))
		a.reload(r, a.places[r].reg)
	}
	return a.places[r].reg
}

func (a *allocator) reload(r ref, into Reg) {
	p := a.places[r]
	if !p.inMemory {
		panic("simd: a value crosses the edge of a loop")
	}
	op := Load
	if p.broadcast {
		op = Splat
	}
	a.emit(Instr{Op: op, Dst: into, At: p.home})
}

func (a *allocator) hold(r ref, reg Reg) { a.holders[reg], a.places[r].reg = r, reg }

func (a *allocator) freeRegister(keep []ref) Reg {
	victim, latest := noRegister, int64(-1)
	for reg, holder := range a.holders {
		if holder == never {
			return Reg(reg)
		}
		// Dropping a value that has a home costs no store, so it goes sooner.
		need := int64(a.places[holder].next)
		if a.places[holder].inMemory {
			need += nearby
		}
		if need > latest && !slices.Contains(keep, holder) {
			victim, latest = Reg(reg), need
		}
	}
	a.evict(a.holders[victim])
	return victim
}

func (a *allocator) evict(r ref) {
	p := &a.places[r]
	if !p.inMemory {
		if len(a.freeSlots) == 0 {
			a.freeSlots = append(a.freeSlots, int32(a.program.ScratchSize))
			a.program.ScratchSize += a.Machine.Width
		}
		last := len(a.freeSlots) - 1
		p.inMemory, p.spilled, p.broadcast, p.home = true, true, false, Address{Buffer: Buffer{Scratch, a.freeSlots[last]}}
		a.freeSlots = a.freeSlots[:last]
		a.emit(Instr{Op: Store, Src: [4]Reg{p.reg}, At: p.home})
	}
	a.holders[p.reg], p.reg = never, noRegister
}

func (a *allocator) release(r ref) {
	p := &a.places[r]
	if p.reg != noRegister {
		a.holders[p.reg], p.reg = never, noRegister
	}
	if p.spilled {
		a.freeSlots, p.spilled, p.inMemory = append(a.freeSlots, p.home.Start), false, false
	}
}

// crossEdge leaves carried value i in register i, and all other registers free.
// Most are there already; the others go by way of memory.
func (a *allocator) crossEdge(r ref, s statement) {
	carry := a.carries[r]
	settled := make([]bool, len(carry))
	for i, value := range carry {
		settled[i] = a.places[value].reg == Reg(i)
	}
	for i, value := range carry {
		if !settled[i] && a.places[value].reg != noRegister {
			a.evict(value)
		}
	}
	for i, value := range carry {
		if !settled[i] {
			a.reload(value, Reg(i))
		}
	}
	for i, value := range carry {
		a.places[value].next = a.following[r][i]
		a.release(value)
	}
	for _, holder := range a.holders {
		if holder != never {
			a.release(holder)
		}
	}
	a.emit(Instr{Op: s.op, Imm: int(s.imm), At: s.at})
}
