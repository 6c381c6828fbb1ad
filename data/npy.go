package data

import (
	"encoding/binary"
	"fmt"
	"math"
)

const npyMagic = "\x93NUMPY"

// npyHeader has the same length for every shape, so the number of rows can be filled in at the end.
func npyHeader(rows, columns int) []byte {
	dictionary := fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%d, %d), }", rows, columns)
	return fmt.Appendf(nil, "%s\x01\x00%c\x00%-117s\n", npyMagic, 118, dictionary)
}

func appendFloats(b []byte, values []float64) []byte {
	for _, x := range values {
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(x))
	}
	return b
}
