package data

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio/npy/float16"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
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

func decodeNPY(file string, content []byte) (expr.Array, error) {
	pos := expr.Pos{File: file}
	header, body := splitNPY(content)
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
	if len(body) != count*size {
		return fail(pos, "the shape (%s) needs %d bytes of data, but the file has %d; save it again, as one array", axes[1], count*size, len(body))
	}
	var order binary.ByteOrder = binary.LittleEndian
	if kind[1] == ">" {
		order = binary.BigEndian
	}
	values, convert := make([]float64, count), npyKinds[kind[2]]
	if kind[2] == "f8" && order == binary.LittleEndian { // nearly every file, and this loop makes no calls
		for i := range values {
			values[i] = math.Float64frombits(binary.LittleEndian.Uint64(body[8*i:]))
		}
	} else {
		for i := range values {
			values[i] = convert(bitsOf(body[i*size:(i+1)*size], order))
		}
	}
	if fortran[1] == "True" {
		values = rowMajor(values, shape)
	}
	for i, x := range values {
		if !finite.Is(x) {
			return fail(pos, "element %v is %v; give it a finite value", shape.Index(i), x)
		}
	}
	return expr.Array{Shape: shape, Data: values}, nil
}

// splitNPY returns an empty header if the file is too short for the one that it announces.
func splitNPY(content []byte) (header string, body []byte) {
	const lengthAt = len(npyMagic) + 2
	if len(content) < lengthAt+4 {
		return "", nil
	}
	start := lengthAt + 4
	if content[len(npyMagic)] == 1 {
		start = lengthAt + 2
	}
	length := bitsOf(content[lengthAt:start], binary.LittleEndian)
	if length > uint64(min(len(content)-start, 1<<16)) {
		return "", nil
	}
	return string(content[start : start+int(length)]), content[start+int(length):]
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
