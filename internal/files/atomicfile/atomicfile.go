// Package atomicfile writes files that appear whole or not at all, and that never replace an input.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// ErrInput reports that the file to write is one of the inputs.
var ErrInput = errors.New("it is an input of this run; choose another name or folder")

// A File collects its contents under a temporary name until Commit.
type File struct {
	*os.File
	// Dispensable has Commit not wait for the disk, so a power cut may leave the file empty.
	Dispensable bool
	target      string // empty for a device or pipe, which is written directly
	done        bool
}

// Create starts the file at path, making its folder if need be. It fails with [ErrInput] if path is
// one of inputs, under any name. Follow it with a deferred [File.Discard].
func Create(path string, inputs ...string) (*File, error) {
	f, err := create(path, inputs)
	return f, describe(path, err)
}

func create(path string, inputs []string) (*File, error) {
	old, err := os.Stat(path)
	exists := err == nil
	if exists {
		if Among(path, inputs) {
			return nil, ErrInput
		}
		if old.IsDir() {
			return nil, errors.New("it is a folder")
		}
		// Opening also refuses a read-only file, which a rename would replace regardless.
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return nil, err
		}
		if !old.Mode().IsRegular() {
			return &File{File: f}, nil
		}
		f.Close()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	removeAbandoned(filepath.Dir(path))
	// os.CreateTemp would ignore the user's umask.
	temporary := filepath.Join(filepath.Dir(path), newTemporaryName())
	f, err := os.OpenFile(temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	if exists {
		_ = f.Chmod(old.Mode().Perm()) // some file systems keep no modes
	}
	return &File{File: f, target: path}, nil
}

// Among reports whether the file at path is one of some others, under any name.
func Among(path string, others []string) bool {
	file, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(others, func(other string) bool {
		info, err := os.Stat(other)
		return err == nil && os.SameFile(file, info)
	})
}

// Commit closes the file and gives it its name. If it fails, an earlier file of that name is intact.
func (f *File) Commit() error {
	if f.target == "" {
		f.done = true
		return describe(f.Name(), f.Close())
	}
	defer f.Discard()
	var err error
	if !f.Dispensable {
		err = f.Sync()
	}
	// Windows cannot rename an open file.
	if err := errors.Join(err, f.Close()); err != nil {
		return describe(f.target, err)
	}
	if err := os.Rename(f.Name(), f.target); err != nil {
		return describe(f.target, err)
	}
	f.done = true
	return nil
}

// Discard drops what was written. After Commit it does nothing.
func (f *File) Discard() {
	if f.done {
		return
	}
	f.done = true
	f.Close()
	if f.target != "" {
		os.Remove(f.Name())
	}
}

// Write makes the file at path from what write produces, through a buffer.
func Write(path string, inputs []string, write func(io.Writer) error) error {
	f, err := Create(path, inputs...)
	if err != nil {
		return err
	}
	defer f.Discard()
	buffer := bufio.NewWriter(f)
	if err := write(buffer); err != nil {
		return describe(path, err)
	}
	if err := buffer.Flush(); err != nil {
		return describe(path, err)
	}
	return f.Commit()
}

// WriteBytes makes the file at path from content that is already in memory.
func WriteBytes(path string, inputs []string, content []byte) error {
	return Write(path, inputs, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// describe names the user's file in place of the temporary one.
func describe(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	} else if cause, ok := errors.AsType[*os.LinkError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
