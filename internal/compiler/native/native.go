// Package native runs generated machine code. All of dynsim's unsafe code and
// assembly is here.
package native

import (
	"runtime"
	"unsafe"
)

// Code is a leaf routine in executable memory. It gets four addresses and a
// count, and returns a count.
type Code struct{ entry uintptr }

// Load copies machine code to pages that are then executable and never again
// writable. The pages go back to the system with the Code.
func Load(machineCode []byte) (*Code, error) {
	entry, release, err := mapExecutable(machineCode)
	if err != nil {
		return nil, err
	}
	code := &Code{entry}
	runtime.AddCleanup(code, func(release func()) { release() }, release)
	return code, nil
}

// Call runs the code, which the Go runtime cannot interrupt. With flush,
// subnormal results become 0 on processors where they are slow.
//
// It must stay a real call: its stack check is where the collector stops a loop.
//
//go:noinline
func (c *Code) Call(blocks *[4][]float64, count int, flush bool) int {
	count = call(c.entry, blocks, count, flush)
	runtime.KeepAlive(c)
	return count
}

// Aligned returns zeros that start on a cache line. Many lie on huge pages, which are
// faster to get and to stream through.
func Aligned(n int) []float64 {
	const line, hugePage = 64, 2 << 20
	boundary := uintptr(line)
	if 8*n >= 2*hugePage {
		boundary = hugePage
	}
	block := make([]float64, n+int(boundary/8))
	block = block[-uintptr(unsafe.Pointer(&block[0]))%boundary/8:][:n:n]
	if boundary == hugePage {
		preferHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&block[0])), 8*n))
	}
	return block
}

// Singles returns the same memory as twice as many float32.
func Singles(block []float64) []float32 {
	return unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(block))), 2*len(block))
}
