package chunks

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// The reasons for which a [Store] refuses to go on.
var (
	ErrOtherStudy = errors.New("holds an unfinished study that is not this one")
	ErrBusy       = errors.New("is in use by another process")
	ErrIncomplete = errors.New("rows are missing")
)

// A process holds the lock alone for a moment when it clears a folder, so others try for a while.
const lockTries, lockPause = 20, 25 * time.Millisecond

// A lock is the system's lock on a file, which ends with its process however that ends.
type lock struct{ file *flock.Flock }

func acquire(path string, shared bool) (*lock, error) {
	// Over NFS, only a file that is open for writing can be locked exclusively.
	l := &lock{flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))}
	return l, l.change(shared)
}

// change takes the lock in the given way. It fails with ErrBusy, and then holds nothing.
func (l *lock) change(shared bool) error {
	try, held := l.file.TryLock, l.file.Locked()
	if shared {
		try, held = l.file.TryRLock, l.file.RLocked()
	}
	if held {
		return nil
	}
	folder := filepath.Dir(l.file.Path())
	for range lockTries {
		l.release()
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
		got, err := try()
		switch {
		case got && l.current():
			return nil
		case err == nil || errors.Is(err, fs.ErrNotExist):
			time.Sleep(lockPause)
		default:
			if _, missing := os.Stat(l.file.Path()); missing != nil || errors.Is(err, fs.ErrPermission) {
				return err
			}
			return nil // some cluster file systems have no locks, and the chunks are safe without
		}
	}
	l.release()
	return fmt.Errorf("%s %w", folder, ErrBusy)
}

// current reports whether the locked file still has its name: its last holder may have removed it.
func (l *lock) current() bool {
	held, err := l.file.Stat()
	named, also := os.Stat(l.file.Path())
	return err == nil && also == nil && os.SameFile(held, named)
}

func (l *lock) release() { _ = l.file.Unlock() }

func (l *lock) remove() {
	err := os.Remove(l.file.Path())
	l.release()
	if err != nil { // Windows does not remove an open file
		_ = os.Remove(l.file.Path())
	}
}
