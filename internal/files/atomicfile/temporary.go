package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// A temporary file is named for its host and its process, so that a later one can tell if it was left by a kill.
var temporaryName = regexp.MustCompile(`^\.dynsim-(?:([0-9a-f]{8})-(\d+)-)?[A-Z2-7]{12}\.tmp$`)

// abandonedAfter is how long a file must lie untouched when its process cannot be asked for, as on
// another node of a cluster. It is longer than schedulers commonly let a job run.
const abandonedAfter = 7 * 24 * time.Hour

var host = sync.OnceValue(func() string {
	name, _ := os.Hostname()
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(name)))
})

func newTemporaryName() string {
	return fmt.Sprintf(".dynsim-%s-%d-%s.tmp", host(), os.Getpid(), rand.Text()[:12])
}

// IsTemporary reports whether a name is that of a [File] before its Commit.
func IsTemporary(name string) bool { return temporaryName.MatchString(name) }

var tidied sync.Map // of folders, so that writing many files reads each folder once

// removeAbandoned removes the temporary files of processes that are gone, as far as it may.
func removeAbandoned(folder string) {
	if _, done := tidied.LoadOrStore(folder, true); done {
		return
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if abandoned(entry) {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}

func abandoned(entry os.DirEntry) bool {
	parts := temporaryName.FindStringSubmatch(entry.Name())
	if parts == nil {
		return false
	}
	if id, err := strconv.Atoi(parts[2]); err == nil && parts[1] == host() {
		return !running(id)
	}
	info, err := entry.Info()
	return err == nil && time.Since(info.ModTime()) > abandonedAfter
}

func running(id int) bool {
	process, err := os.FindProcess(id) // which fails on Windows if there is none
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	return !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone) // signal 0 only asks
}
