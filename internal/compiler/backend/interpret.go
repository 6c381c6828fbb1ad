package backend

import (
	"math"

	"github.com/dynsim/dynsim/internal/compiler/native"
	"github.com/dynsim/dynsim/internal/compiler/simd"
)

const interpreterRegisters = 32

type vector = [simd.MaxWidth]float64

// interpret is the reference for what each operation means.
func interpret(instrs []simd.Instr, width int, memory *Memory, rounds int) int {
	var registers [interpreterRegisters]vector
	var counters, starts [simd.MaxLoops]int
	depth, repeatStart := 0, 0
	locate := func(at *simd.Address) (block []float64, offset int) {
		offset = at.Offset()
		for d, count := range counters[:depth] {
			offset += count * int(at.Per[d])
		}
		return memory[at.Space], offset
	}
	for next := 0; next < len(instrs); next++ {
		switch in := &instrs[next]; {
		case in.Op <= simd.StoreOne:
			block, offset := locate(&in.At)
			move(in.Op, registers[in.Dst][:width], &registers[in.Src[0]], block, offset)
		case in.Op < simd.Loop:
			calculate(in, registers[in.Dst][:width], &registers[in.Src[0]], &registers[in.Src[1]], &registers[in.Src[2]], &registers[in.Src[3]])
		case in.Op == simd.Loop:
			_, first := locate(&in.At)
			counters[depth], starts[depth] = first, next
			depth++
		case in.Op == simd.End:
			if counters[depth-1]++; counters[depth-1] < in.Imm {
				next = starts[depth-1]
			} else {
				depth--
			}
		case in.Op == simd.Repeat:
			repeatStart = next
		case in.Op == simd.Until:
			block, offset := locate(&in.At)
			if rounds--; rounds > 0 && block[offset] == 0 {
				next = repeatStart
			}
		}
	}
	return rounds
}

func move(op simd.Op, dst []float64, a *vector, block []float64, offset int) {
	switch op {
	case simd.Load:
		copy(dst, block[offset:offset+len(dst)])
	case simd.Splat:
		for i := range dst {
			dst[i] = block[offset]
		}
	case simd.Widen:
		for i, x := range native.Singles(block[offset:])[:len(dst)] {
			dst[i] = float64(x)
		}
	case simd.Gather:
		for i := range dst {
			dst[i] = block[offset+int(int64(math.Float64bits(a[i])))]
		}
	case simd.GatherRun:
		copy(dst, block[offset+int(math.Float64bits(a[0])):])
	case simd.GatherOne:
		move(simd.Splat, dst, a, block, offset+int(math.Float64bits(a[0])))
	case simd.Store:
		copy(block[offset:offset+len(dst)], a[:])
	case simd.StoreOne:
		block[offset] = a[0]
	}
}

// each is inlined with its function, so the choice of operation stays outside the loop.
func each(dst []float64, lane func(i int) float64) {
	for i := range dst {
		dst[i] = lane(i)
	}
}

func pick(holds bool, a, b float64) float64 {
	if holds {
		return a
	}
	return b
}

func calculate(in *simd.Instr, dst []float64, a, b, c, d *vector) {
	bits, number := math.Float64bits, math.Float64frombits
	switch in.Op {
	case simd.Add:
		each(dst, func(i int) float64 { return a[i] + b[i] })
	case simd.Sub:
		each(dst, func(i int) float64 { return a[i] - b[i] })
	case simd.Mul:
		each(dst, func(i int) float64 { return a[i] * b[i] })
	case simd.Div:
		each(dst, func(i int) float64 { return a[i] / b[i] })
	case simd.Sqrt:
		each(dst, func(i int) float64 { return math.Sqrt(a[i]) })
	case simd.Floor:
		each(dst, func(i int) float64 { return math.Floor(a[i]) })
	case simd.Min:
		each(dst, func(i int) float64 { return pick(a[i] < b[i], a[i], b[i]) })
	case simd.Max:
		each(dst, func(i int) float64 { return pick(a[i] > b[i], a[i], b[i]) })
	case simd.MulAdd:
		each(dst, func(i int) float64 { return math.FMA(a[i], b[i], c[i]) })
	case simd.MulSub:
		each(dst, func(i int) float64 { return math.FMA(a[i], b[i], -c[i]) })
	case simd.NegMulAdd:
		each(dst, func(i int) float64 { return math.FMA(-a[i], b[i], c[i]) })
	case simd.And:
		each(dst, func(i int) float64 { return number(bits(a[i]) & bits(b[i])) })
	case simd.Or:
		each(dst, func(i int) float64 { return number(bits(a[i]) | bits(b[i])) })
	case simd.Xor:
		each(dst, func(i int) float64 { return number(bits(a[i]) ^ bits(b[i])) })
	case simd.IntAdd:
		each(dst, func(i int) float64 { return number(bits(a[i]) + bits(b[i])) })
	case simd.ShiftLeft:
		each(dst, func(i int) float64 { return number(bits(a[i]) << in.Imm) })
	case simd.ShiftRight:
		each(dst, func(i int) float64 { return number(bits(a[i]) >> in.Imm) })
	case simd.Swap:
		before := *a
		each(dst, func(i int) float64 { return before[i^in.Imm] })
	case simd.IfLess:
		each(dst, func(i int) float64 { return pick(a[i] < b[i], c[i], d[i]) })
	case simd.IfAtMost:
		each(dst, func(i int) float64 { return pick(a[i] <= b[i], c[i], d[i]) })
	case simd.IfEqual:
		each(dst, func(i int) float64 { return pick(a[i] == b[i], c[i], d[i]) })
	}
}
