// Package examples holds the model files that `dynsim example` hands out.
// Each stands alone, and its first line is a comment that says what it shows.
package examples

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed *.yaml
var files embed.FS

// An Example is one bundled model file.
type Example struct {
	Name    string // the file's name without ".yaml"
	Summary string
	Text    string
}

// All returns the examples in the order of their names.
func All() []Example {
	entries, _ := fs.ReadDir(files, ".") // embedded files can always be read
	all := make([]Example, len(entries))
	for i, entry := range entries {
		text, _ := files.ReadFile(entry.Name())
		first, _, _ := strings.Cut(string(text), "\n")
		all[i] = Example{
			Name:    strings.TrimSuffix(entry.Name(), ".yaml"),
			Summary: strings.TrimSpace(strings.TrimPrefix(first, "#")),
			Text:    string(text),
		}
	}
	return all
}
