// Package input reads users' files, within a limit, as bytes and as text.
package input

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"os"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dynsim/dynsim/expr"
)

// MaxModelBytes limits a model file, and each file that it includes. Large arrays belong in data files.
const MaxModelBytes = 16 << 20

// Read returns the contents of a file of at most limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	pos := expr.Pos{File: path}
	f, err := os.Open(path)
	if err != nil {
		return nil, expr.Errorf(pos, "cannot read the file: %v", errors.Unwrap(err))
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, expr.Errorf(pos, "cannot read the file: %v", errors.Unwrap(err))
	}
	if info.IsDir() || info.Mode()&os.ModeDevice != 0 {
		return nil, expr.Errorf(pos, "this is a folder or a device; name a file")
	}
	var content bytes.Buffer
	if info.Size() <= limit {
		content.Grow(int(info.Size()) + bytes.MinRead)
		if _, err := content.ReadFrom(io.LimitReader(f, limit+1)); err != nil {
			return nil, expr.Errorf(pos, "cannot read the file: %v", errors.Unwrap(err))
		}
	}
	if max(info.Size(), int64(content.Len())) > limit {
		return nil, expr.Errorf(pos, "the file is larger than the limit of %d MiB", limit>>20)
	}
	return content.Bytes(), nil
}

// Text decodes UTF-8, or what a byte-order mark announces, and ends every line with \n alone.
// Bytes of other encodings, usual in comments, become U+FFFD.
func Text(file string, content []byte) (string, error) {
	decoded, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), unicode.UTF8.NewDecoder()), content)
	if err != nil || bytes.IndexByte(decoded, 0) >= 0 {
		return "", expr.Errorf(expr.Pos{File: file}, "this is not text in a known encoding; save it as UTF-8")
	}
	return strings.ReplaceAll(strings.ReplaceAll(string(decoded), "\r\n", "\n"), "\r", "\n"), nil
}

// ReadText is [Read] and then [Text].
func ReadText(path string, limit int64) (string, error) {
	content, err := Read(path, limit)
	if err != nil {
		return "", err
	}
	return Text(path, content)
}

// Lines yields each line of text, without its ending, and its number from 1.
func Lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.SplitSeq(text, "\n") {
			number++
			if !yield(number, line) {
				return
			}
		}
	}
}

// Pattern compiles a regular expression at its first use, so that a command does not pay at start-up
// for the formats that it does not read.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
