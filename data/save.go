package data

import (
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/atomicfile"
)

// Save writes an array as a .npy file, which keeps its shape and every bit. It refuses to replace any of inputs.
func Save(path string, a expr.Array, inputs ...string) error {
	return atomicfile.WriteBytes(path, inputs, appendFloats(npyHeader(a.Shape...), a.Data))
}
