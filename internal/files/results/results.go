// Package results keeps an output folder true to the latest run of each command.
package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/internal/files/atomicfile"
)

// Folder is where one run of a command writes. It serves one goroutine.
type Folder struct {
	path, command string
	names         []string // that were asked for
	files         []string // that they got
}

// In returns the folder at path, for a run of a command. It makes nothing yet.
func In(path, command string) *Folder { return &Folder{path: path, command: command} }

// Path returns that of a file in the folder. macOS and Windows ignore letter case, so a name that
// differs from an earlier one in nothing else gets a number, as in final-w-2.npy, on every system.
func (f *Folder) Path(name string) string {
	if i := slices.Index(f.names, name); i >= 0 {
		return filepath.Join(f.path, f.files[i])
	}
	file, extension := name, filepath.Ext(name)
	taken := func(other string) bool { return strings.EqualFold(other, file) }
	for n := 2; slices.ContainsFunc(f.files, taken); n++ {
		file = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, extension), n, extension)
	}
	f.names, f.files = append(f.names, name), append(f.files, file)
	return filepath.Join(f.path, file)
}

// A record holds the checksum of each file that a command wrote, by its path in the folder. Only
// a file that still has that checksum is ever removed: any other is the user's, or another command's.
type record map[string]string

func (f *Folder) recordPath() string { return filepath.Join(f.path, "."+f.command+".results") }

// earlier is empty if there is no record to be read, and then nothing is removed.
func (f *Folder) earlier() record {
	var r record
	if content, err := os.ReadFile(f.recordPath()); err != nil || json.Unmarshal(content, &r) != nil || r == nil {
		return record{}
	}
	return r
}

// Add records files as results of the command, beside its earlier ones.
func (f *Folder) Add(written []string) error { return f.save(f.earlier(), written) }

// Replace records files as all the results of the command. It removes its earlier ones, unless
// they have been changed since or are inputs.
func (f *Folder) Replace(written, inputs []string) error {
	var err error
	for name, sum := range f.earlier() {
		path := filepath.Join(f.path, name)
		if !filepath.IsLocal(name) || atomicfile.Among(path, slices.Concat(written, inputs)) {
			continue
		}
		if now, ok := checksum(path); ok && now == sum {
			err = errors.Join(err, os.Remove(path))
			if inner := filepath.Dir(name); inner != "." {
				removeIfEmpty(filepath.Join(f.path, inner))
			}
		}
	}
	return errors.Join(err, f.save(record{}, written))
}

func removeIfEmpty(folder string) {
	if info, err := os.Lstat(folder); err == nil && info.IsDir() {
		_ = os.Remove(folder)
	}
}

func (f *Folder) save(r record, written []string) error {
	for _, path := range written {
		if name, err := filepath.Rel(f.path, path); err == nil && filepath.IsLocal(name) {
			if sum, ok := checksum(path); ok {
				r[filepath.ToSlash(name)] = sum
			}
		}
	}
	if len(r) == 0 {
		_ = os.Remove(f.recordPath()) // most often there is none
		return nil
	}
	content, _ := json.MarshalIndent(r, "", "  ") // it is plain text
	file, err := atomicfile.Create(f.recordPath())
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := file.Write(content); err != nil {
		return err
	}
	file.Dispensable = true // without it nothing is removed
	return file.Commit()
}

// checksum returns the size and the CRC-32 of a plain file.
func checksum(path string) (sum string, ok bool) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	file, err := os.Open(path)
	if err != nil {
		return "", false
	}
	defer file.Close()
	hash := crc32.NewIEEE()
	size, err := io.Copy(hash, file)
	return fmt.Sprintf("%d bytes, CRC-32 %08x", size, hash.Sum32()), err == nil
}
