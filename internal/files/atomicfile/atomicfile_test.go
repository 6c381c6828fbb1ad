package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func put(path, text string, inputs ...string) error {
	return Write(path, inputs, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

func wantText(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestFailureKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new folder", "a.csv")
	if err := errors.Join(put(path, "first"), put(path, "second")); err != nil {
		t.Fatal(err)
	}
	err := Write(path, nil, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<16))
		wantText(t, path, "second")
		return io.ErrUnexpectedEOF
	})
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
	wantText(t, path, "second")
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("left behind: %v", entries)
	}
}

func TestLinks(t *testing.T) {
	dir := t.TempDir()
	input, link := filepath.Join(dir, "in.csv"), filepath.Join(dir, "link.csv")
	if err := put(input, "input"); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(input, link); err != nil {
		t.Skip(err)
	}
	for _, path := range []string{input, link} {
		if err := put(path, "output", input); !errors.Is(err, ErrInput) {
			t.Errorf("%s: got %v, want ErrInput", path, err)
		}
	}
	wantText(t, input, "input")
	if err := put(link, "through"); err != nil {
		t.Fatal(err)
	}
	wantText(t, input, "through")
}

func TestFolderIsRefused(t *testing.T) {
	if err := put(t.TempDir(), "x"); err == nil {
		t.Error("replaced a folder")
	}
}

func TestOnlyAbandonedTemporaryFilesAreRemoved(t *testing.T) {
	ended := exec.Command(os.Args[0], "-test.run=^$")
	if err := ended.Run(); err != nil {
		t.Fatal(err)
	}
	dir, now := t.TempDir(), time.Now()
	files := []struct {
		name    string
		touched time.Time
		stays   bool
	}{
		{fmt.Sprintf(".dynsim-%s-%d-AAAAAAAAAAAA.tmp", host(), ended.Process.Pid), now, false},
		{newTemporaryName(), now.AddDate(-1, 0, 0), true},
		{fmt.Sprintf(".dynsim-00000000-%d-AAAAAAAAAAAA.tmp", ended.Process.Pid), now, true},
		{".dynsim-00000000-1-BBBBBBBBBBBB.tmp", now.AddDate(0, -1, 0), false},
		{".dynsim-notes.tmp", now.AddDate(-1, 0, 0), true},
	}
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		if err := errors.Join(os.WriteFile(path, nil, 0o666), os.Chtimes(path, f.touched, f.touched)); err != nil {
			t.Fatal(err)
		}
	}
	if err := put(filepath.Join(dir, "a.csv"), "new"); err != nil {
		t.Fatal(err)
	}
	for _, f := range files {
		if _, err := os.Stat(filepath.Join(dir, f.name)); (err == nil) != f.stays {
			t.Errorf("%s should stay: %v, but: %v", f.name, f.stays, err)
		}
	}
}
