package backend

import (
	"encoding/binary"

	"github.com/dynsim/dynsim/internal/compiler/simd"
)

// The integer registers. Go keeps RSP, RBP and R14.
const (
	rax, rcx = 0, 1 // a temporary, and the rounds left
	noIndex  = 4    // RSP, which in an address means "no index"
)

var (
	x86Bases = [simd.Spaces]int{7, 6, 2, 3}
	// x86Spare are the loop counters by depth; those not in use hold offsets.
	x86Spare = []int{8, 9, 10, 11, 12, 13, 15}
)

// x86Scratch is the vector register that AVX2 keeps for masks.
const x86Scratch = 15

// An x86Form is a VEX or EVEX instruction. All the EVEX forms here have W = 1, but for the
// one without a prefix, which reads float32.
type x86Form struct{ table, prefix, opcode, vexW byte }

// The values of table and prefix.
const (
	t0F, t0F38, t0F3A = 1, 2, 3
	p66, pF2          = 1, 3
)

var (
	x86Plain = map[simd.Op]byte{
		simd.Add: 0x58, simd.Sub: 0x5C, simd.Mul: 0x59, simd.Div: 0x5E, simd.Min: 0x5D, simd.Max: 0x5F,
		simd.And: 0x54, simd.Or: 0x56, simd.Xor: 0x57, simd.IntAdd: 0xD4,
	}
	// x86Fused holds the 132 forms; 213 and 231 follow at steps of 0x10.
	x86Fused      = map[simd.Op]byte{simd.MulAdd: 0x98, simd.MulSub: 0x9A, simd.NegMulAdd: 0x9C}
	x86Predicates = map[simd.Op]byte{simd.IfLess: 0x11, simd.IfAtMost: 0x12, simd.IfEqual: 0x00}
	x86Shifts     = map[simd.Op]int{simd.ShiftLeft: 6, simd.ShiftRight: 2}

	vmovupd      = x86Form{t0F, p66, 0x10, 0}
	vmovupdStore = x86Form{t0F, p66, 0x11, 0}
	vmovsdStore  = x86Form{t0F, pF2, 0x11, 0}
	vmovq        = x86Form{t0F, p66, 0x7E, 1}
	vmovddup     = x86Form{t0F, pF2, 0x12, 0}
	vbroadcastsd = x86Form{t0F38, p66, 0x19, 0}
	vcvtps2pd    = x86Form{t0F, 0, 0x5A, 0}
	vgatherqpd   = x86Form{t0F38, p66, 0x93, 1}
	vsqrtpd      = x86Form{t0F, p66, 0x51, 0}
	vroundpd     = x86Form{t0F3A, p66, 0x09, 0}
	vpshiftq     = x86Form{t0F, p66, 0x73, 0}
	vcmppd       = x86Form{t0F, p66, 0xC2, 0}
	vpcmpeqd     = x86Form{t0F, p66, 0x76, 0}
	vblendvpd    = x86Form{t0F3A, p66, 0x4B, 0}
	vblendmpd    = x86Form{t0F38, p66, 0x65, 0}
	vpermilpd    = x86Form{t0F3A, p66, 0x05, 0}
	vpermpd      = x86Form{t0F3A, p66, 0x01, 1}
	vshuff64x2   = x86Form{t0F3A, p66, 0x23, 0}
)

// An x86Operand is a register, or the memory at base + 8*index + displacement.
type x86Operand struct {
	register          int
	memory, broadcast bool
	masked            bool // the instruction is under the mask k1
	base, index       int
	displacement      int32
}

type x86 struct {
	code    []byte
	width   int
	evex    bool
	starts  []int // of the open loops
	depth   int
	offsets registerCache[[simd.MaxLoops]int32]
}

func encodeX86(m simd.Machine, instrs []simd.Instr) []byte {
	x := x86{width: m.Width, evex: m.Broadcasts}
	for _, in := range instrs {
		if in.Op >= simd.Loop {
			x.control(in)
			x.offsets.reset(x86Spare[x.depth:])
		} else {
			x.instr(in)
		}
	}
	// Without vzeroupper, the SSE code of Go's math runs several times slower.
	return append(x.code, 0xC5, 0xF8, 0x77, 0xC3)
}

func (x *x86) instr(in simd.Instr) {
	dst, a := int(in.Dst), int(in.Src[0])
	source := func(i int) x86Operand {
		if in.Src[i] == simd.InMemory {
			operand := x.address(in.At)
			operand.broadcast = in.Broadcast
			return operand
		}
		return x86Operand{register: int(in.Src[i])}
	}
	switch in.Op {
	case simd.Load:
		x.vector(vmovupd, x.width, dst, 0, x.address(in.At))
	case simd.Splat:
		x.splat(dst, x.address(in.At))
	case simd.Widen:
		x.vector(vcvtps2pd, x.width, dst, 0, x.address(in.At))
	case simd.Prefetch:
		at := x.address(in.At)
		x.code = append(x.code, 0x48|extensions(1, at), 0x0F, 0x18) // prefetcht0
		x.operands(1, at)
	case simd.Store:
		x.vector(vmovupdStore, x.width, a, 0, x.address(in.At))
	case simd.StoreOne:
		x.vector(vmovsdStore, 2, a, 0, x.address(in.At))
	case simd.Gather:
		x.gather(dst, a, in.At)
	case simd.GatherRun:
		x.vector(vmovupd, x.width, dst, 0, x.indexed(in.At, a))
	case simd.GatherOne:
		x.splat(dst, x.indexed(in.At, a))
	case simd.Sqrt:
		x.vector(vsqrtpd, x.width, dst, 0, source(0))
	case simd.Floor:
		x.vector(vroundpd, x.width, dst, 0, source(0), 0x09)
	case simd.ShiftLeft, simd.ShiftRight:
		x.vector(vpshiftq, x.width, x86Shifts[in.Op], dst, source(0), byte(in.Imm))
	case simd.Swap:
		x.swap(dst, a, in.Imm)
	case simd.MulAdd, simd.MulSub, simd.NegMulAdd:
		x.fused(x86Fused[in.Op], dst, a, source(1), source(2))
	case simd.IfLess, simd.IfAtMost, simd.IfEqual:
		if x.evex {
			x.vector(vcmppd, x.width, 1, a, source(1), x86Predicates[in.Op])
			x.vector(vblendmpd, x.width, dst, int(in.Src[3]), x86Operand{register: int(in.Src[2]), masked: true})
		} else {
			x.vector(vcmppd, x.width, x86Scratch, a, source(1), x86Predicates[in.Op])
			x.vector(vblendvpd, x.width, dst, int(in.Src[3]), source(2), x86Scratch<<4)
		}
	default:
		x.vector(x86Form{t0F, p66, x86Plain[in.Op], 0}, x.width, dst, a, source(1))
	}
}

// fused picks the form whose destination is already one of the arguments.
func (x *x86) fused(opcode byte, dst, a int, b, c x86Operand) {
	holds := func(operand x86Operand) bool { return !operand.memory && operand.register == dst }
	form := func(order byte) x86Form { return x86Form{t0F38, p66, opcode + order, 1} }
	if holds(c) {
		x.vector(form(0x20), x.width, dst, a, b)
		return
	}
	if holds(b) {
		a, b = dst, x86Operand{register: a}
	}
	if a != dst {
		x.vector(vmovupd, x.width, dst, 0, x86Operand{register: a})
	}
	if b.memory {
		x.vector(form(0), x.width, dst, c.register, b)
	} else {
		x.vector(form(0x10), x.width, dst, b.register, c)
	}
}

func (x *x86) swap(dst, a, distance int) {
	source := x86Operand{register: a}
	switch distance {
	case 1:
		x.vector(vpermilpd, x.width, dst, 0, source, 0x55)
	case 2:
		x.vector(vpermpd, x.width, dst, 0, source, 0x4E)
	default:
		x.vector(vshuff64x2, x.width, dst, a, source, 0x4E)
	}
}

func (x *x86) splat(dst int, at x86Operand) {
	form := vbroadcastsd
	if x.width == 2 {
		form = vmovddup
	}
	x.vector(form, x.width, dst, 0, at)
}

// indexed adds the integer in the first lane of a register to an address.
func (x *x86) indexed(address simd.Address, indices int) x86Operand {
	at := x.address(address)
	x.vector(vmovq, 2, indices, 0, x86Operand{register: rax})
	if at.index != noIndex {
		x.integer(0x03, rax, x86Operand{register: at.index}) // add
	}
	at.index = rax
	return at
}

func (x *x86) gather(dst, indices int, at simd.Address) {
	x.integer(0x8D, rax, x.address(at)) // lea
	source := x86Operand{memory: true, base: rax, index: indices, masked: x.evex}
	if x.evex {
		x.code = append(x.code, 0xC5, 0xFC, 0x46, 0xC8) // kxnorw k1, k0, k0
		x.vector(vgatherqpd, x.width, dst, indices&16, source)
		return
	}
	x.vector(vpcmpeqd, x.width, x86Scratch, x86Scratch, x86Operand{register: x86Scratch})
	x.vector(vgatherqpd, x.width, dst, x86Scratch, source)
}

// address computes the part that depends on the counters, unless a register has it.
func (x *x86) address(at simd.Address) x86Operand {
	operand := x86Operand{memory: true, base: x86Bases[at.Space], index: noIndex, displacement: int32(8 * at.Offset())}
	if at.Per == [simd.MaxLoops]int32{} {
		return operand
	}
	var ready bool
	if operand.index, ready = x.offsets.find(at.Per); !ready {
		x.evaluate(operand.index, simd.Index{Per: at.Per})
	}
	return operand
}

// evaluate sets an integer register to an index.
func (x *x86) evaluate(register int, index simd.Index) {
	into := register
	if index.Const != 0 || index == (simd.Index{}) {
		x.integer(0xC7, 0, x86Operand{register: register}) // mov
		x.int32(int(index.Const))
		into = rax
	}
	for depth, factor := range index.Per {
		if factor == 0 {
			continue
		}
		x.integer(0x69, into, x86Operand{register: x86Spare[depth]}) // imul
		x.int32(int(factor))
		if into == rax {
			x.integer(0x03, register, x86Operand{register: rax}) // add
		}
		into = rax
	}
}

func (x *x86) control(in simd.Instr) {
	const less, notEqual = 0x8C, 0x85
	jumpBack := func(condition byte) {
		last := len(x.starts) - 1
		x.code = append(x.code, 0x0F, condition)
		x.int32(x.starts[last] - len(x.code) - 4)
		x.starts = x.starts[:last]
	}
	switch in.Op {
	case simd.Loop:
		x.evaluate(x86Spare[x.depth], in.At.Index)
		x.depth++
		fallthrough
	case simd.Repeat:
		x.starts = append(x.starts, len(x.code))
	case simd.End:
		x.depth--
		counter := x86Operand{register: x86Spare[x.depth]}
		x.integer(0xFF, 0, counter) // inc
		x.integer(0x81, 7, counter) // cmp
		x.int32(in.Imm)
		jumpBack(less)
	case simd.Until:
		x.integer(0xFF, 1, x86Operand{register: rcx}) // dec
		x.integer(0x81, 7, x.address(in.At))          // cmp
		x.int32(0)
		x.code = append(x.code, 0x75, 9)                // jne, past the next two
		x.integer(0x85, rcx, x86Operand{register: rcx}) // test
		jumpBack(notEqual)
	}
}

func (x *x86) int32(value int) { x.code = binary.LittleEndian.AppendUint32(x.code, uint32(value)) }

// extensions returns the bits R, X and B that extend the register numbers.
func extensions(reg int, rm x86Operand) byte {
	if rm.memory {
		return byte(reg>>3&1<<2 | rm.index>>3&1<<1 | rm.base>>3&1)
	}
	return byte(reg>>3&1<<2 | rm.register>>3&3)
}

// integer appends a 64-bit integer instruction.
func (x *x86) integer(opcode byte, reg int, rm x86Operand) {
	x.code = append(x.code, 0x48|extensions(reg, rm), opcode)
	x.operands(reg, rm)
}

// vector appends a vector instruction; second is the register in its prefix.
func (x *x86) vector(form x86Form, width, reg, second int, rm x86Operand, immediate ...byte) {
	length := byte(width / 4)
	first, middle := ^extensions(reg, rm)<<5|form.table, byte(^second&15<<3)|form.prefix
	if x.evex {
		last := length<<5 | byte(^second>>4&1<<3)
		if rm.broadcast {
			last |= 1 << 4
		}
		if rm.masked {
			last |= 1
		}
		x.code = append(x.code, 0x62, first|byte(^reg&16), middle|form.prefix<<7|0x04, last, form.opcode)
	} else {
		x.code = append(x.code, 0xC4, first, middle|form.vexW<<7|length<<2, form.opcode)
	}
	x.operands(reg, rm)
	x.code = append(x.code, immediate...)
}

func (x *x86) operands(reg int, rm x86Operand) {
	if !rm.memory {
		x.code = append(x.code, byte(0xC0|reg&7<<3|rm.register&7))
		return
	}
	x.code = append(x.code, byte(0x84|reg&7<<3), byte(0xC0|rm.index&7<<3|rm.base&7))
	x.int32(int(rm.displacement))
}
