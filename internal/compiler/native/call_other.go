//go:build !amd64 && !arm64

package native

func call(uintptr, *[4][]float64, int, bool) int { panic("native: no code exists for this processor") }
