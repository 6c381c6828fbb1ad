package data

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
)

const npyMagic = "\x93NUMPY"

// The header is read here because npyio's reader panics on a damaged one, and allocates whatever it claims.
var (
	npyType    = input.Pattern(`['"]descr['"]\s*:\s*['"]([<>|=]?)(\w*)`)
	npyFortran = input.Pattern(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape   = input.Pattern(`['"]shape['"]\s*:\s*\(([\d\sL,]*)\)`)
)

// npyBuffer holds any header that is read.
const npyBuffer = 1 << 17

// decodeNPY reads a file of so many bytes.
func decodeNPY(file string, source io.Reader, length int) expr.Array {
	pos, r := expr.Pos{File: file}, bufio.NewReaderSize(source, min(npyBuffer, length))
	opening, _ := r.Peek(r.Size())
	header, bodyAt := splitNPY(opening)
	_, _ = r.Discard(bodyAt) // they have been peeked at
	kind, fortran, axes := npyType().FindStringSubmatch(header), npyFortran().FindStringSubmatch(header), npyShape().FindStringSubmatch(header)
	if fortran == nil || axes == nil {
		fail(pos, "the header of this .npy file is damaged; save it again with numpy.save")
	}
	if kind == nil || converters[kind[2]] == nil {
		fail(pos, "the array does not hold plain real numbers; save it with numpy.save(name, a.astype(float))")
	}
	p := packing{kind: kind[2], order: binary.LittleEndian, shape: expr.Shape{}, fortran: fortran[1] == "True"}
	if kind[1] == ">" {
		p.order = binary.BigEndian
	}
	for _, axis := range strings.Fields(strings.NewReplacer(",", " ", "L", " ").Replace(axes[1])) {
		n, _ := strconv.Atoi(axis) // too many digits give the largest int
		p.shape = append(p.shape, n)
	}
	return p.unpack(pos, r, length-bodyAt)
}

// openNPY returns a regular file within the limit that begins as a .npy file does, with its length, or else nil.
func openNPY(path string) (*os.File, int) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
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
