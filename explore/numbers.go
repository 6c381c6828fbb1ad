package explore

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"

	"github.com/dynsim/dynsim/phase"
)

// numbers travel as their bytes, which is quick, and keeps NaN. Lines are x and y in turn, with NaN between two.
type numbers []float64

func (n numbers) MarshalText() ([]byte, error) {
	raw, err := binary.Append(nil, binary.LittleEndian, []float64(n))
	return base64.StdEncoding.AppendEncode(nil, raw), err
}

// broken ends a line.
func (n numbers) broken() numbers { return append(n, math.NaN(), math.NaN()) }

// points returns the lines as one, with the gaps in it.
func (n numbers) points() (line phase.Line) {
	for at := range slices.Chunk(n, 2) {
		line = append(line, [2]float64(at))
	}
	return line
}

// A drawing holds lines by their kind, which the page's style sheet knows.
type drawing map[string]numbers

func (d drawing) add(kind string, lines ...phase.Line) {
	for _, line := range lines {
		if len(line) == 0 {
			continue
		}
		if len(line) == 1 { // a line of no length has round ends, and so is a dot
			line = phase.Line{line[0], line[0]}
		}
		flat := d[kind]
		for _, at := range line {
			flat = append(flat, at[:]...)
		}
		d[kind] = flat.broken()
	}
}
