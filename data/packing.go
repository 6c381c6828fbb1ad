package data

import (
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/x448/float16"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/native"
	"github.com/dynsim/dynsim/internal/memory"
	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// A packing says how a binary file holds the elements of an array.
type packing struct {
	kind    string // a key of converters
	order   binary.ByteOrder
	shape   expr.Shape
	fortran bool // the first index varies fastest
}

// bfloat16 is a code of our own, as NumPy lacks the type.
const bfloat16 = "~2"

// converters converts an element's bits, by NumPy's code for its kind and size in bytes.
var converters = map[string]func(uint64) float64{
	"f8":     math.Float64frombits,
	"f4":     func(b uint64) float64 { return float64(math.Float32frombits(uint32(b))) },
	"f2":     func(b uint64) float64 { return float64(float16.Frombits(uint16(b)).Float32()) },
	bfloat16: func(b uint64) float64 { return float64(math.Float32frombits(uint32(b) << 16)) },
	"i8":     func(b uint64) float64 { return float64(int64(b)) },
	"i4":     func(b uint64) float64 { return float64(int32(b)) },
	"i2":     func(b uint64) float64 { return float64(int16(b)) },
	"i1":     func(b uint64) float64 { return float64(int8(b)) },
	"u8":     unsigned, "u4": unsigned, "u2": unsigned, "u1": unsigned, "b1": unsigned,
}

func unsigned(b uint64) float64 { return float64(b) }

// chunkElements are few enough to be converted from the cache.
const chunkElements = 1 << 14

// unpack reads so many bytes, without holding them all beside their numbers.
func (p packing) unpack(pos expr.Pos, source io.Reader, length int) expr.Array {
	count, size := 1, int(p.kind[1]-'0')
	for _, n := range p.shape {
		if n < 1 {
			fail(pos, "the array is empty")
		}
		if n > expr.MaxSize/count || len(p.shape) > expr.MaxRank {
			fail(pos, "the array is larger than the limit of %d elements and %d axes", expr.MaxSize, expr.MaxRank)
		}
		count *= n
	}
	if length != count*size {
		fail(pos, "the shape %v needs %d bytes of data, but the file has %d; save it again, as one array", p.shape, count*size, length)
	}
	if err := memory.Check(count); err != nil {
		fail(pos, "%v", err)
	}
	values, buffer := native.Aligned(count), make([]byte, size*min(count, chunkElements))
	for chunk := range slices.Chunk(values, chunkElements) {
		body := buffer[:size*len(chunk)]
		if _, err := io.ReadFull(source, body); err != nil {
			fail(pos, "cannot read the file: %v", err)
		}
		convertElements(chunk, body, p.kind, p.order)
	}
	if _, err := io.Copy(io.Discard, source); err != nil { // an archive checks its sum at the end
		fail(pos, "the file is damaged (%v); save it again", err)
	}
	if p.fortran {
		values = rowMajor(values, p.shape)
	}
	if i := finite.FirstNot(values); i >= 0 {
		fail(pos, "element %v is %v; give it a finite value", p.shape.Index(i), values[i])
	}
	return expr.Array{Shape: p.shape, Data: values}
}

// convertElements has loops without calls for the two kinds that nearly every file holds.
func convertElements(values []float64, body []byte, kind string, order binary.ByteOrder) {
	switch size := len(body) / len(values); {
	case kind == "f8" && order == binary.LittleEndian:
		for i := range values {
			values[i] = math.Float64frombits(binary.LittleEndian.Uint64(body[8*i:]))
		}
	case kind == "f4" && order == binary.LittleEndian:
		for i := range values {
			values[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(body[4*i:])))
		}
	default:
		convert := converters[kind]
		for i := range values {
			values[i] = convert(bitsOf(body[i*size:(i+1)*size], order))
		}
	}
}

func bitsOf(b []byte, order binary.ByteOrder) uint64 {
	switch len(b) {
	case 8:
		return order.Uint64(b)
	case 4:
		return uint64(order.Uint32(b))
	case 2:
		return uint64(order.Uint16(b))
	}
	return uint64(b[0])
}

// rowMajor reorders values whose first index varies fastest.
func rowMajor(values []float64, shape expr.Shape) []float64 {
	out := make([]float64, len(values))
	for i, x := range values {
		at := 0
		for _, n := range shape {
			at, i = at*n+i%n, i/n
		}
		out[at] = x
	}
	return out
}
