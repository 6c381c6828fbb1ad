package explore

import (
	"path/filepath"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/modelfile"
)

// A Model is what the page shows.
type Model struct {
	System *model.System
	// Files are watched, and the source is asked again when one changes. The first is the model file.
	Files    []string
	Warnings []string
	// Arguments give this system on dynsim's command line: its file, and flags such as --set. Without them the page
	// offers no command to copy.
	Arguments []string
}

// A Source returns a model as it now stands. With an error it should still return the Files that it knows.
type Source func() (Model, error)

// File returns the source of a model file.
func File(path string) Source {
	return func() (Model, error) {
		file, err := modelfile.Read(path)
		if err != nil {
			return Model{Files: []string{path}}, err
		}
		system, err := file.Spec.Build()
		return Model{System: system, Files: file.Inputs(), Warnings: file.Warnings, Arguments: []string{path}}, err
	}
}

func (m Model) file() string {
	if len(m.Files) == 0 {
		return ""
	}
	return filepath.Base(m.Files[0])
}
