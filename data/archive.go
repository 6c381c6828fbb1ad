package data

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
)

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
