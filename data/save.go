package data

import (
	"io"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/atomicfile"
)

// Save writes an array as a .npy file, which keeps its shape and every bit. It refuses to replace any of inputs.
func Save(path string, a expr.Array, inputs ...string) error {
	return atomicfile.Write(path, inputs, func(w io.Writer) error {
		_, err := w.Write(appendFloats(npyHeader(a.Shape...), a.Data))
		return err
	})
}
