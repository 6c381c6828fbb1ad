package data

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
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

const zipMagic = "PK\x03\x04"

// choose returns the named array of an archive, or its only one if no name is given.
func choose[T any](file, name string, arrays map[string]T) T {
	pos, names := expr.Pos{File: file}, slices.Sorted(maps.Keys(arrays))
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	array, found := arrays[name]
	if !found && name == "" {
		fail(pos, "the file holds %d arrays; name one, as in load(\"file\", \"name\"): %s", len(names), expr.Suggest("", names))
	} else if !found {
		fail(pos, "the file has no array %.60q; %s", name, expr.Suggest(name, names))
	}
	return array
}

// decodeNPZ reads one array of a zip archive of .npy files.
func decodeNPZ(file string, content []byte, name string) expr.Array {
	pos := expr.Pos{File: file}
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		fail(pos, "this zip archive is damaged (%v); save it again", err)
	}
	members := map[string]*zip.File{}
	for _, member := range archive.File {
		if name, ok := strings.CutSuffix(member.Name, ".npy"); ok {
			members[name] = member
		}
		if strings.HasSuffix(member.Name, "/data.pkl") {
			fail(pos, "this is a PyTorch file; convert it with: "+
				`python -c "import numpy, torch; numpy.savez('weights.npz', **{k: v.double().numpy() for k, v in torch.load('%s', 'cpu').items()})"`, filepath.Base(file))
		}
	}
	if len(members) == 0 {
		fail(pos, "this is a zip archive without .npy files, such as a workbook; save the array as CSV or .npy")
	}
	member := choose(file, name, members)
	if member.UncompressedSize64 > maxFileBytes {
		fail(pos, "%.60s unpacks to more than the limit of %d MiB", member.Name, maxFileBytes>>20)
	}
	source, err := member.Open()
	if err != nil {
		fail(pos, "cannot unpack %.60s (%v); save the file again", member.Name, err)
	}
	defer source.Close()
	return decodeNPY(file, source, int(member.UncompressedSize64))
}

// A safetensors file is the length of its header in 8 bytes, the header in JSON, and the elements in little-endian order.
const tensorHeaderAt = 8

func isSafetensors(content []byte) bool {
	return len(content) > tensorHeaderAt && content[tensorHeaderAt] == '{' && binary.LittleEndian.Uint64(content) <= uint64(len(content)-tensorHeaderAt)
}

// tensorKinds gives NumPy's code for each type of a tensor.
var tensorKinds = map[string]string{
	"F64": "f8", "F32": "f4", "F16": "f2", "BF16": bfloat16, "I64": "i8", "I32": "i4", "I16": "i2", "I8": "i1",
	"U64": "u8", "U32": "u4", "U16": "u2", "U8": "u1", "BOOL": "b1",
}

func decodeSafetensors(file string, content []byte, name string) expr.Array {
	pos, bodyAt := expr.Pos{File: file}, tensorHeaderAt+int(binary.LittleEndian.Uint64(content))
	var entries map[string]json.RawMessage
	var tensor struct {
		Type    string `json:"dtype"`
		Shape   expr.Shape
		Offsets [2]uint `json:"data_offsets"`
	}
	const damaged = "this safetensors file is damaged; save it again"
	if json.Unmarshal(content[tensorHeaderAt:bodyAt], &entries) != nil {
		fail(pos, damaged)
	}
	delete(entries, "__metadata__")
	entry := choose(file, name, entries)
	body := content[bodyAt:]
	if json.Unmarshal(entry, &tensor) != nil || tensor.Offsets[0] > tensor.Offsets[1] || tensor.Offsets[1] > uint(len(body)) {
		fail(pos, damaged)
	}
	if tensorKinds[tensor.Type] == "" {
		fail(pos, "the tensor has the type %.20q; save it as float32", tensor.Type)
	}
	body = body[tensor.Offsets[0]:tensor.Offsets[1]]
	return packing{kind: tensorKinds[tensor.Type], order: binary.LittleEndian, shape: tensor.Shape}.unpack(pos, bytes.NewReader(body), len(body))
}
