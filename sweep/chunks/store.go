package chunks

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/internal/files/atomicfile"
)

// The reasons for which a [Store] refuses to go on.
var (
	ErrOtherStudy = errors.New("holds an unfinished study that is not this one")
	ErrBusy       = errors.New("is in use by another process")
	ErrIncomplete = errors.New("rows are missing")
)

const folderSuffix, manifestName, lockName = ".chunks", "manifest.json", "lock"

// Store is a folder with the finished chunks of one piece of work. A chunk appears
// whole or not at all, and carries its study's name and a checksum. So nothing
// that processes do at the same time can corrupt it; the lock only keeps them from
// repeating or discarding each other's work.
type Store struct {
	folder   string
	work     Work
	manifest []byte
	id       string
	version  string // of the dynsim that began the work
	lock     *lock
}

// Options say how to open a [Store].
type Options struct {
	// Shared lets other processes that say so use the store at the same time, as shards do.
	Shared bool
	// Restart discards what the store holds, whatever study it belongs to.
	Restart bool
	// Source goes into the manifest, to say how the study was asked for. It may differ when the work is resumed.
	Source any
}

// Open makes or reopens the store in the folder path+".chunks". The study, as JSON,
// must say all that the rows depend on. The options may be nil.
func Open(path string, work Work, study any, options *Options) (s *Store, err error) {
	o := cmp.Or(options, &Options{})
	s = &Store{folder: path + folderSuffix, work: work}
	if s.manifest, err = encode(manifest{version(), identity{format, work.Rows, work.Width, study}, o.Source}); err != nil {
		return nil, err
	}
	if s.lock, err = acquire(s.Path(lockName), o.Shared && !o.Restart); err != nil {
		return nil, err
	}
	if err = s.claim(o.Restart); err == nil && o.Shared {
		err = s.lock.change(true)
	} else if err == nil {
		err = s.removeFiles(temporary) // of a process that was killed
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Exists reports whether there is a store for [Open] to reopen.
func Exists(path string) bool {
	_, err := os.Stat(filepath.Join(path+folderSuffix, manifestName))
	return err == nil
}

// claim makes the folder this study's, if it already is or if nothing would be lost.
func (s *Store) claim(restart bool) error {
	ours, err := decode(s.manifest)
	if err != nil {
		return err
	}
	s.id, s.version = ours.id(), ours.Dynsim
	content, err := os.ReadFile(s.Path(manifestName))
	if errors.Is(err, fs.ErrNotExist) && !restart {
		return s.write(manifestName, s.manifest)
	}
	if !restart {
		if err != nil {
			return err
		}
		difference := "its manifest cannot be read"
		if stored, err := decode(content); err == nil {
			difference = stored.difference(ours.identity)
			if difference == "" {
				s.manifest, s.id, s.version = content, stored.id(), stored.Dynsim
				return nil
			}
		}
		if names, err := s.files(); err != nil || slices.ContainsFunc(names, lasting) || s.lock.change(false) != nil {
			return fmt.Errorf("%s %w: %s", s.folder, ErrOtherStudy, difference)
		}
	}
	if err := s.removeFiles(anyFile); err != nil {
		return err
	}
	return s.write(manifestName, s.manifest)
}

func temporary(name string) bool { return strings.HasPrefix(name, ".") }
func lasting(name string) bool   { return !temporary(name) }
func anyFile(string) bool        { return true }

// files lists all but the manifest and the lock.
func (s *Store) files() (names []string, err error) {
	entries, err := os.ReadDir(s.folder)
	for _, entry := range entries {
		if name := entry.Name(); name != manifestName && name != lockName {
			names = append(names, name)
		}
	}
	return names, err
}

func (s *Store) removeFiles(which func(name string) bool) error {
	names, err := s.files()
	for _, name := range names {
		if which(name) && !strings.HasPrefix(name, ".nfs") { // NFS removes those itself
			err = cmp.Or(err, os.Remove(s.Path(name)))
		}
	}
	return err
}

func (s *Store) write(name string, content []byte) error {
	return atomicfile.WriteBytes(s.Path(name), nil, content)
}

// Manifest returns the JSON that describes the work.
func (s *Store) Manifest() []byte { return s.manifest }

// Path returns that of a file in the store's folder. Callers may keep files of their own
// there, which go when the store does. Those whose names begin with a dot are temporary.
func (s *Store) Path(name string) string { return filepath.Join(s.folder, name) }

// Remove deletes the store and closes it. It leaves one that another process is using.
func (s *Store) Remove() error {
	defer s.Close()
	if s.lock.change(false) != nil {
		return nil
	}
	// The lock was free for a moment, in which another process may have removed the store or begun its own.
	if content, _ := os.ReadFile(s.Path(manifestName)); bytes.Equal(content, s.manifest) {
		if err := s.removeFiles(anyFile); err != nil {
			return err
		}
		if err := os.Remove(s.Path(manifestName)); err != nil {
			return err
		}
	}
	s.lock.remove()
	_ = os.Remove(s.folder) // unless it is another's by now
	return nil
}

// Close lets other processes have the store.
func (s *Store) Close() { s.lock.release() }
