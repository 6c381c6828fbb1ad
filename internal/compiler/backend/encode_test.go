package backend

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/arch/arm64/arm64asm"
	"golang.org/x/arch/x86/x86asm"

	"github.com/dynsim/dynsim/internal/compiler/simd"
)

// The engine's tests run the code. These read it back with another's decoder,
// for all processors on any of them.

func everyForm(m simd.Machine) []simd.Instr {
	high := simd.Reg(m.Registers - 1)
	at := simd.Address{Buffer: simd.Buffer{Space: simd.Pool, Start: 5000}, Index: simd.Index{Per: [simd.MaxLoops]int32{-3}}}
	instrs := []simd.Instr{{Op: simd.Repeat}, {Op: simd.Loop}}
	for op := simd.Load; op < simd.Loop; op++ {
		instrs = append(instrs, simd.Instr{Op: op, Dst: high, Src: [4]simd.Reg{9, 2, high - 1, 4}, Imm: 1, At: at})
	}
	for _, src := range [][4]simd.Reg{{high, simd.InMemory, 3}, {1, high, simd.InMemory}, {1, simd.InMemory, high}} {
		if m.MemoryArguments {
			instrs = append(instrs, simd.Instr{Op: simd.MulAdd, Dst: high, Src: src, At: at, Broadcast: m.Broadcasts})
		}
	}
	for distance := 2; distance < m.Width; distance *= 2 {
		instrs = append(instrs, simd.Instr{Op: simd.Swap, Dst: high, Imm: distance})
	}
	return append(instrs, simd.Instr{Op: simd.End, Imm: 70000}, simd.Instr{Op: simd.Until})
}

func requireInOrder(t *testing.T, listing []string, want string) {
	t.Helper()
	rest := listing
	for line := range strings.SplitSeq(want, ";") {
		i := slices.IndexFunc(rest, func(got string) bool { return strings.HasPrefix(got, strings.TrimSpace(line)) })
		if i < 0 {
			t.Fatalf("no %q in its place in\n%s", line, strings.Join(listing, "\n"))
		}
		rest = rest[i+1:]
	}
}

func TestX86Decodes(t *testing.T) {
	const common = `imul r9, r8, -0x3; vmovupd; vbroadcastsd; vcvtps2pd; prefetcht0; lea rax; vgatherqpd; vmovq rax, xmm9; add rax, r9; vmovupd; vmovq rax; vbroadcastsd; vmovupd; vmovsd; vaddpd; vsubpd; vmulpd; vdivpd; vsqrtpd;
		vr; vminpd; vmaxpd; vfmadd213pd; vfmsub213pd; vfnmadd213pd; vandpd; vorpd; vxorpd; vpaddq; vpsllq; vpsrlq; vpermilpd;
		vcmp; vblend; vcmp; vblend; vcmp; vblend; vfmadd132pd; vfmadd213pd; vfmadd231pd; vpermpd; inc r8; cmp r8, 0x11170; jl; dec rcx; test rcx; vzeroupper`
	for b, operands := range map[*Backend]string{
		avx2:   "vmovupd ymm14, ymmword ptr [rdx+8*r9+0x9c40]; vsubpd ymm14, ymm9, ymm2; vblendvpd ymm14, ymm4, ymm13, ymm15",
		avx512: "vmovupd zmm31, zmmword ptr [rdx+8*r9+0x9c40]; vsubpd zmm31, zmm9, zmm2; vblendmpd zmm31; vshuff64x2 zmm31",
	} {
		var listing []string
		for code := b.encode(b.widest, everyForm(b.widest)); len(code) > 0; {
			inst, err := x86asm.Decode(code, 64)
			if err != nil {
				t.Fatalf("%s: %v after %v", b, err, listing)
			}
			listing, code = append(listing, x86asm.IntelSyntax(inst, 0, nil)), code[inst.Len:]
		}
		requireInOrder(t, listing, common)
		requireInOrder(t, listing, operands)
	}
}

func TestNEONDecodes(t *testing.T) {
	var listing []string
	for word := range slices.Chunk(neon.encode(neon.widest, everyForm(neon.widest)), 4) {
		inst, err := arm64asm.Decode(word)
		if err != nil {
			t.Fatalf("%v after %v", err, listing)
		}
		listing = append(listing, arm64asm.GNUSyntax(inst))
	}
	requireInOrder(t, listing, `madd; add x11, x2, x11, lsl #3; ldr q30, [x11,#7232]; ldr d30; dup v30.2d; ldr d30; fcvtl v30.2d, v30.2s; prfm; ld1 {v30.d}[0]; ld1 {v30.d}[1]; mov x5, v9.d[0]; ldr q30, [x5]; ldr q30, [x5]; dup v30.2d; str q9; str d9;
		fadd v30.2d, v9.2d, v2.2d; fsub; fmul; fdiv; fsqrt; frintm; fmin; fmax; fmla v30.2d, v9.2d, v2.2d; fneg v30.2d, v29.2d; fmla; fmls;
		and; orr; eor; add v30.2d; shl v30.2d, v9.2d, #1; ushr v30.2d, v9.2d, #1; ext; fcmgt v31.2d, v2.2d, v9.2d; bsl v31.16b, v29.16b, v4.16b;
		fcmge; fcmeq; cmp x6, x5; b.eq; b ; subs x4; cbnz; b.eq; b ; ret`)
}
