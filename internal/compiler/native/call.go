//go:build amd64 || arm64

package native

//go:noescape
func call(entry uintptr, blocks *[4][]float64, count int, flush bool) int
