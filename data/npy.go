package data

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio/npy/float16"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
	"github.com/dynsim/dynsim/internal/memory"
	"github.com/dynsim/dynsim/internal/numeric/finite"
)

const npyMagic = "\x93NUMPY"

// The header is read here because npyio's reader panics on a damaged one, and allocates whatever it claims.
var (
	npyType    = input.Pattern(`['"]descr['"]\s*:\s*['"]([<>|=]?)(\w*)`)
	npyFortran = input.Pattern(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape   = input.Pattern(`['"]shape['"]\s*:\s*\(([\d\sL,]*)\)`)
)

// npyKinds converts an element's bits, by NumPy's code for its kind and size in bytes.
var npyKinds = map[string]func(uint64) float64{
	"f8": math.Float64frombits,
	"f4": func(b uint64) float64 { return float64(math.Float32frombits(uint32(b))) },
	"f2": func(b uint64) float64 { return float64(float16.Float16Frombits(uint16(b)).Float32()) },
	"i8": func(b uint64) float64 { return float64(int64(b)) },
	"i4": func(b uint64) float64 { return float64(int32(b)) },
	"i2": func(b uint64) float64 { return float64(int16(b)) },
	"i1": func(b uint64) float64 { return float64(int8(b)) },
	"u8": unsigned, "u4": unsigned, "u2": unsigned, "u1": unsigned, "b1": unsigned,
}

func unsigned(b uint64) float64 { return float64(b) }

// npyBuffer holds any header that is read, and is small enough for its numbers to be converted from the cache.
const npyBuffer = 1 << 17

// decodeNPY reads a file of so many bytes, without holding them all beside their numbers.
func decodeNPY(file string, source io.Reader, length int) (expr.Array, error) {
	pos, r := expr.Pos{File: file}, bufio.NewReaderSize(source, min(npyBuffer, length))
	opening, _ := r.Peek(r.Size())
	header, bodyAt := splitNPY(opening)
	_, _ = r.Discard(bodyAt) // they have been peeked at
	kind, fortran, axes := npyType().FindStringSubmatch(header), npyFortran().FindStringSubmatch(header), npyShape().FindStringSubmatch(header)
	if fortran == nil || axes == nil {
		return fail(pos, "the header of this .npy file is damaged; save it again with numpy.save")
	}
	if kind == nil || npyKinds[kind[2]] == nil {
		return fail(pos, "the array does not hold plain real numbers; save it with numpy.save(name, a.astype(float))")
	}
	shape, count := expr.Shape{}, 1
	for _, axis := range strings.Fields(strings.NewReplacer(",", " ", "L", " ").Replace(axes[1])) {
		n, err := strconv.Atoi(axis)
		if err != nil || n > MaxElements/count || len(shape) == expr.MaxRank {
			return fail(pos, "the array is larger than the limit of %d elements and %d axes", MaxElements, expr.MaxRank)
		}
		if n == 0 {
			return fail(pos, "the array is empty")
		}
		shape, count = append(shape, n), count*n
	}
	size := int(kind[2][1] - '0')
	if length-bodyAt != count*size {
		return fail(pos, "the shape (%s) needs %d bytes of data, but the file has %d; save it again, as one array", axes[1], count*size, length-bodyAt)
	}
	var order binary.ByteOrder = binary.LittleEndian
	if kind[1] == ">" {
		order = binary.BigEndian
	}
	if err := memory.Check(count); err != nil {
		return fail(pos, "%v", err)
	}
	values := make([]float64, count)
	for chunk := range slices.Chunk(values, r.Size()/size) {
		body, err := r.Peek(len(chunk) * size)
		if err != nil {
			return fail(pos, "cannot read the file: %v", err)
		}
		convertNPY(chunk, body, kind[2], order)
		_, _ = r.Discard(len(body))
	}
	if fortran[1] == "True" {
		values = rowMajor(values, shape)
	}
	if i := finite.FirstNot(values); i >= 0 {
		return fail(pos, "element %v is %v; give it a finite value", shape.Index(i), values[i])
	}
	return expr.Array{Shape: shape, Data: values}, nil
}

// convertNPY has loops without calls for the two kinds that nearly every file holds.
func convertNPY(values []float64, body []byte, kind string, order binary.ByteOrder) {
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
		convert := npyKinds[kind]
		for i := range values {
			values[i] = convert(bitsOf(body[i*size:(i+1)*size], order))
		}
	}
}

// openNPY returns a regular file within the limit that begins as a .npy file does, with its length, or else nil.
func openNPY(path string) (*os.File, int) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > MaxFileBytes {
		return nil, 0
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, 0
	}
	magic := make([]byte, len(npyMagic))
	if _, err := f.ReadAt(magic, 0); err != nil || string(magic) != npyMagic {
		_ = f.Close()
		return nil, 0
	}
	return f, int(info.Size())
}

// splitNPY returns an empty header if the file is too short for the one that it announces.
func splitNPY(content []byte) (header string, bodyAt int) {
	const lengthAt = len(npyMagic) + 2
	if len(content) < lengthAt+4 {
		return "", 0
	}
	start := lengthAt + 4
	if content[len(npyMagic)] == 1 {
		start = lengthAt + 2
	}
	length := bitsOf(content[lengthAt:start], binary.LittleEndian)
	if length > uint64(min(len(content)-start, 1<<16)) {
		return "", 0
	}
	return string(content[start : start+int(length)]), start + int(length)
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

// npyHeader has the same length for every shape, so the number of rows can be filled in at the end.
func npyHeader(shape ...int) []byte {
	lengths := ""
	for _, length := range shape {
		lengths += fmt.Sprintf("%d, ", length)
	}
	if len(shape) > 1 { // Python needs the comma of a tuple of one
		lengths = strings.TrimSuffix(lengths, ", ")
	}
	dictionary := fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%s), }", lengths)
	return fmt.Appendf(nil, "%s\x01\x00%c\x00%-117s\n", npyMagic, 118, dictionary)
}

func appendFloats(b []byte, values []float64) []byte {
	for _, x := range values {
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(x))
	}
	return b
}
