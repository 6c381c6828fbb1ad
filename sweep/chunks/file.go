package chunks

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"github.com/dynsim/dynsim/internal/files/atomicfile"
)

// A chunk file holds its rows as little-endian float64, and then the CRC-32 of its name and those bytes.

const blockValues = 1 << 13

var errDamaged = errors.New("the chunk is damaged")

func (s *Store) chunkName(c span) string { return fmt.Sprintf("%s-%d-%d.chunk", s.id, c.first, c.end) }

func (s *Store) parseName(name string) (c span, ok bool) {
	_, err := fmt.Sscanf(name, s.id+"-%d-%d.chunk", &c.first, &c.end)
	return c, err == nil && name == s.chunkName(c) && 0 <= c.first && c.first < c.end && c.end <= s.work.Rows
}

func (s *Store) save(first int, rows []float64) error {
	name := s.chunkName(span{first, first + len(rows)/s.work.Width})
	return atomicfile.Write(s.Path(name), nil, func(w io.Writer) error {
		sum, buffer := crc32.ChecksumIEEE([]byte(name)), make([]byte, 8*blockValues)
		for block := range slices.Chunk(rows, blockValues) {
			encoded, _ := binary.Append(buffer[:0], binary.LittleEndian, block) // which takes any []float64
			sum = crc32.Update(sum, crc32.IEEETable, encoded)
			if _, err := w.Write(encoded); err != nil {
				return err
			}
		}
		return binary.Write(w, binary.LittleEndian, sum)
	})
}

// load reads a chunk's rows, reusing the memory of rows.
func (s *Store) load(rows []float64, c span) ([]float64, error) {
	name, size := s.chunkName(c), (c.end-c.first)*s.work.Width
	file, err := os.Open(s.Path(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil {
		return nil, err
	} else if info.Size() != 8*int64(size)+4 {
		return nil, errDamaged
	}
	rows = slices.Grow(rows[:0], size)[:size]
	sum, buffer := crc32.ChecksumIEEE([]byte(name)), make([]byte, 8*blockValues)
	for block := range slices.Chunk(rows, blockValues) {
		encoded := buffer[:8*len(block)]
		if _, err := io.ReadFull(file, encoded); err != nil {
			return nil, err
		}
		sum = crc32.Update(sum, crc32.IEEETable, encoded)
		_, _ = binary.Decode(encoded, binary.LittleEndian, block) // the lengths agree
	}
	var stored uint32
	if err := binary.Read(file, binary.LittleEndian, &stored); err != nil {
		return nil, err
	}
	if stored != sum {
		return nil, errDamaged
	}
	return rows, nil
}
