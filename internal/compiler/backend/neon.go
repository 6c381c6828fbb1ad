package backend

import (
	"encoding/binary"

	"github.com/dynsim/dynsim/internal/compiler/simd"
)

// The integer registers; X0 to X3 hold the spaces. Go and the system keep X18
// and those from X27 on.
const (
	neonRounds, neonTemporary = 4, 5
	neonCounters              = 6 // the first of simd.MaxLoops
	neonScratch               = 31
)

var neonPointers = []int{11, 12, 13, 14, 15, 16, 17, 19, 20, 21, 22, 23, 24, 25, 26}

// Instruction words with their register fields 0; vectors are two doubles.
const (
	ldrQ, strQ, ldrD, strD, ldrX = 0x3DC00000, 0x3D800000, 0xFD400000, 0xFD000000, 0xF9400000
	dup, umov, ld1Lane, ext8     = 0x4E080400, 0x4E083C00, 0x0D408400, 0x6E004000
	fmla, fmls, fneg, fcvtl      = 0x4E60CC00, 0x4EE0CC00, 0x6EE0F800, 0x0E617800
	orr, bsl, shl, ushr          = 0x4EA01C00, 0x6E601C00, 0x4F005400, 0x6F000400
	movz, movk, addX, addImm     = 0xD2800000, 0xF2800000, 0x8B000000, 0x91000000
	madd, subsImm, cmpX          = 0x9B000000, 0xF1000000, 0xEB00001F
	branch, branchIfEqual, cbnz  = 0x14000000, 0x54000000, 0xB5000000
	ret, prfm                    = 0xD65F03C0, 0xF9800000
)

var neonWords = map[simd.Op]uint32{
	simd.Add: 0x4E60D400, simd.Sub: 0x4EE0D400, simd.Mul: 0x6E60DC00, simd.Div: 0x6E60FC00,
	simd.Sqrt: 0x6EE1F800, simd.Floor: 0x4E619800, simd.Min: 0x4EE0F400, simd.Max: 0x4E60F400,
	simd.And: 0x4E201C00, simd.Or: orr, simd.Xor: 0x6E201C00, simd.IntAdd: 0x4EE08400,
	simd.MulAdd: fmla, simd.MulSub: fmla, simd.NegMulAdd: fmls,
	simd.IfLess: 0x6EE0E400, simd.IfAtMost: 0x6E60E400, simd.IfEqual: 0x4E60E400, // these compare b with a
}

type arm struct {
	words    []uint32
	starts   []int // of the open loops
	depth    int
	pointers registerCache[simd.Address]
}

func encodeNEON(_ simd.Machine, instrs []simd.Instr) []byte {
	var a arm
	a.pointers.reset(neonPointers)
	for _, in := range instrs {
		if in.Op >= simd.Loop {
			a.control(in)
			a.pointers.reset(neonPointers)
		} else {
			a.instr(in)
		}
	}
	code, _ := binary.Append(nil, binary.LittleEndian, append(a.words, ret))
	return code
}

func (a *arm) emit(word uint32, d, n, m int) { a.words = append(a.words, word|uint32(d|n<<5|m<<16)) }

func (a *arm) instr(in simd.Instr) {
	dst, x, y, z := int(in.Dst), int(in.Src[0]), int(in.Src[1]), int(in.Src[2])
	switch in.Op {
	case simd.Load:
		a.access(ldrQ, 2, dst, in.At)
	case simd.Splat:
		a.access(ldrD, 1, dst, in.At)
		a.emit(dup, dst, dst, 0)
	case simd.Widen:
		a.access(ldrD, 1, dst, in.At)
		a.emit(fcvtl, dst, dst, 0)
	case simd.Prefetch:
		a.access(prfm, 1, 0, in.At)
	case simd.Store:
		a.access(strQ, 2, x, in.At)
	case simd.StoreOne:
		a.access(strD, 1, x, in.At)
	case simd.Gather:
		base := a.pointer(in.At)
		for lane := range uint32(2) {
			a.emit(umov|lane<<20, neonTemporary, x, 0)
			a.emit(addX|3<<10, neonTemporary, base, neonTemporary)
			a.emit(ld1Lane|lane<<30, dst, neonTemporary, 0)
		}
	case simd.GatherRun, simd.GatherOne:
		base := a.pointer(in.At)
		a.emit(umov, neonTemporary, x, 0)
		a.emit(addX|3<<10, neonTemporary, base, neonTemporary)
		if a.emit(ldrQ, dst, neonTemporary, 0); in.Op == simd.GatherOne {
			a.emit(dup, dst, dst, 0)
		}
	case simd.Sqrt, simd.Floor:
		a.emit(neonWords[in.Op], dst, x, 0)
	case simd.ShiftLeft:
		a.emit(shl, dst, x, 64+in.Imm)
	case simd.ShiftRight:
		a.emit(ushr, dst, x, 128-in.Imm)
	case simd.Swap:
		a.emit(ext8, dst, x, x)
	case simd.MulAdd, simd.MulSub, simd.NegMulAdd:
		sum := dst
		if (dst == x || dst == y) && (dst != z || in.Op == simd.MulSub) {
			sum = neonScratch
		}
		if in.Op == simd.MulSub {
			a.emit(fneg, sum, z, 0)
		} else {
			a.move(sum, z)
		}
		a.emit(neonWords[in.Op], sum, x, y)
		a.move(dst, sum)
	case simd.IfLess, simd.IfAtMost, simd.IfEqual:
		a.emit(neonWords[in.Op], neonScratch, y, x)
		a.emit(bsl, neonScratch, z, int(in.Src[3]))
		a.move(dst, neonScratch)
	default:
		a.emit(neonWords[in.Op], dst, x, y)
	}
}

func (a *arm) move(dst, src int) {
	if dst != src {
		a.emit(orr, dst, src, src)
	}
}

// access loads or stores some elements. The instruction holds the low bits of
// the address, so that neighbouring accesses share a pointer.
func (a *arm) access(word uint32, elements, register int, at simd.Address) {
	near := at.Offset() & 0xFFF &^ (elements - 1)
	at.Start, at.Const = 0, int32(at.Offset()-near)
	a.emit(word|uint32(near/elements)<<10, register, a.pointer(at), 0)
}

func (a *arm) pointer(at simd.Address) int {
	if at.Offset() == 0 && at.Per == [simd.MaxLoops]int32{} {
		return int(at.Space)
	}
	pointer, ready := a.pointers.find(at)
	if ready {
		return pointer
	}
	a.evaluate(pointer, at.Index.Offset(int(at.Start)))
	a.emit(addX|3<<10, pointer, int(at.Space), pointer)
	return pointer
}

// evaluate sets an integer register to an index.
func (a *arm) evaluate(register int, index simd.Index) {
	a.constant(register, int(index.Const))
	for depth, factor := range index.Per {
		if factor != 0 {
			a.constant(neonTemporary, int(factor))
			a.emit(madd|uint32(register)<<10, register, neonCounters+depth, neonTemporary)
		}
	}
}

func (a *arm) constant(register, value int) {
	word := uint32(movz)
	for part := range uint32(4) {
		if bits := uint32(int64(value)>>(16*part)) & 0xFFFF; bits != 0 || part == 0 {
			a.emit(word|part<<21|bits<<5, register, 0, 0)
			word = movk
		}
	}
}

func (a *arm) control(in simd.Instr) {
	// A conditional branch reaches only 1 MB, so it skips over a plain one.
	repeatUnlessEqual := func() {
		last := len(a.starts) - 1
		a.emit(branchIfEqual, 0, 2, 0)
		a.emit(branch|uint32(a.starts[last]-len(a.words))&(1<<26-1), 0, 0, 0)
		a.starts = a.starts[:last]
	}
	switch in.Op {
	case simd.Loop:
		a.evaluate(neonCounters+a.depth, in.At.Index)
		a.depth++
		fallthrough
	case simd.Repeat:
		a.starts = append(a.starts, len(a.words))
	case simd.End:
		a.depth--
		counter := neonCounters + a.depth
		a.emit(addImm|1<<10, counter, counter, 0)
		a.constant(neonTemporary, in.Imm)
		a.emit(cmpX, 0, counter, neonTemporary)
		repeatUnlessEqual()
	case simd.Until:
		a.access(ldrX, 1, neonTemporary, in.At)
		a.emit(subsImm|1<<10, neonRounds, neonRounds, 0)
		a.emit(cbnz, neonTemporary, 3, 0)
		repeatUnlessEqual()
	}
}
