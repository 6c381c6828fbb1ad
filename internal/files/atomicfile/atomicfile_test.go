package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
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
