package chunks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/dynsim/dynsim/internal/files/atomicfile"
)

const manifestName, lockName = "manifest.json", "lock"

// Store is a folder with the finished chunks of one piece of work. A chunk appears
// whole or not at all, and carries its study's name and a checksum. So nothing
// that processes do at the same time can corrupt it; the lock only keeps them from
// repeating or discarding each other's work. A Store serves one goroutine; others open their own.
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
	if err := work.check(); err != nil {
		return nil, err
	}
	o := cmp.Or(options, &Options{})
	s = &Store{folder: Folder(path), work: work}
	if s.manifest, err = encode(manifest{version(), identity{format, work.Rows, work.Width, study}, o.Source}); err != nil {
		return nil, err
	}
	if s.lock, err = acquire(s.Path(lockName), o.Shared && !o.Restart); err != nil {
		return nil, err
	}
	if err = s.claim(o.Restart); err == nil && o.Shared {
		err = s.lock.change(true)
	} else if err == nil {
		err = s.removeFiles(atomicfile.IsTemporary) // of a process that was killed
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Folder returns that of the store at path.
func Folder(path string) string { return path + ".chunks" }

// Exists reports whether there is a store for [Open] to reopen.
func Exists(path string) bool {
	_, err := os.Stat(filepath.Join(Folder(path), manifestName))
	return err == nil
}

// Study reads into a value, as [json.Unmarshal] does, the study that the store at path was opened
// with. It reports false if there is no store.
func Study(path string, study any) (found bool, err error) {
	content, err := os.ReadFile(filepath.Join(Folder(path), manifestName))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, json.Unmarshal(content, &identity{Study: study})
}

// claim makes the folder this study's, if it already is or if nothing would be lost.
func (s *Store) claim(restart bool) error {
	ours, err := decode(s.manifest)
	if err != nil {
		return err
	}
	s.id, s.version = ours.id(), ours.Dynsim
	if restart {
		return s.beginAnew()
	}
	content, err := os.ReadFile(s.Path(manifestName))
	if errors.Is(err, fs.ErrNotExist) {
		return s.write(manifestName, s.manifest)
	} else if err != nil {
		return err
	}
	stored, err := decode(content)
	if err != nil || stored.Format == 0 {
		return fmt.Errorf("%s %w: its manifest cannot be read", s.folder, ErrOtherStudy)
	}
	difference := stored.difference(ours.identity)
	if difference == "" {
		s.manifest, s.id, s.version = content, stored.id(), stored.Dynsim
		return nil
	}
	if names, err := s.files(); err != nil || slices.ContainsFunc(names, storeFile.MatchString) || s.lock.change(false) != nil {
		return fmt.Errorf("%s %w: %s", s.folder, ErrOtherStudy, difference)
	}
	return s.beginAnew()
}

func (s *Store) beginAnew() error {
	if err := s.removeFiles(anyFile); err != nil {
		return err
	}
	return s.write(manifestName, s.manifest)
}

// storeFile matches the chunks and the warnings of any study, and what a scheduler keeps beside them.
var storeFile = regexp.MustCompile(`^([0-9a-f]{16}-\d+-\d+\.chunk|[0-9a-f]{8}\.warning|job\.(json|sh|lock)|task-\d+\.log)$`)

func anyFile(string) bool { return true }

// files lists what the store has written, except the manifest and the lock. The rest is the user's.
func (s *Store) files() (names []string, err error) {
	entries, err := os.ReadDir(s.folder)
	for _, entry := range entries {
		if name := entry.Name(); storeFile.MatchString(name) || atomicfile.IsTemporary(name) {
			names = append(names, name)
		}
	}
	return names, err
}

func (s *Store) removeFiles(which func(name string) bool) error {
	names, err := s.files()
	for _, name := range names {
		if which(name) {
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

// Path returns that of a file in the store's folder. Besides its own, the store removes only a
// scheduler's: job.json, job.sh, job.lock, and logs named as task-7.log.
func (s *Store) Path(name string) string { return filepath.Join(s.folder, name) }

// Remove deletes the store and closes it. It leaves one that another process is using, and any files of the user's.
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
	_ = os.Remove(s.folder) // unless it holds more, or is another's by now
	return nil
}

// Close lets other processes have the store.
func (s *Store) Close() { s.lock.release() }
