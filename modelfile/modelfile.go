// Package modelfile reads model files, in YAML or in XPP's .ode format, into a [model.Spec] whose
// errors carry file, line and column. It also writes a model back as YAML.
package modelfile

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/modelfile/internal/xpp"
)

// File is a model file as read. Goroutines may share one, and build its Spec at once.
type File struct {
	// Spec is the model. Its Load reads each data file once, relative to the model file, and its arrays must not be changed.
	Spec model.Spec
	// Warnings say, each with its place, where the file was not taken at its word.
	Warnings []string

	path   string
	mutex  sync.Mutex
	inputs []string
	arrays map[string]expr.Array
}

// Read reads the model file at path. A fault in it is an [*expr.Error].
func Read(path string) (*File, error) {
	content, err := input.Read(path, input.MaxModelBytes)
	if err != nil {
		return nil, err
	}
	return Parse(path, content)
}

// Parse reads content as if it were the file at path: XPP's format if that ends in .ode, and otherwise YAML.
func Parse(path string, content []byte) (*File, error) {
	text, err := input.Text(path, content)
	if err != nil {
		return nil, err
	}
	f := &File{path: path, inputs: []string{path}, arrays: map[string]expr.Array{}}
	if strings.EqualFold(filepath.Ext(path), ".ode") {
		f.Spec, f.Warnings, err = xpp.Translate(path, text, f.readText)
	} else {
		f.Spec, err = readYAML(path, text, f.resolve)
		f.Warnings = strayedSettings(f.Spec, text)
	}
	if err != nil {
		return nil, err
	}
	f.Spec.Load = f.load
	return f, nil
}

// Inputs lists the model file and the files read for it so far. Data files are read when Spec is built.
func (f *File) Inputs() []string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.Clone(f.inputs)
}

// resolve finds a file that the model names, and records it as an input.
func (f *File) resolve(name string) string {
	path := filepath.FromSlash(name)
	if !filepath.IsAbs(path) {
		// filepath.Join would cancel ".." against a folder that may be a link.
		folder, _ := filepath.Split(f.path)
		path = folder + path
	}
	if !slices.Contains(f.inputs, path) {
		f.inputs = append(f.inputs, path)
	}
	return path
}

func (f *File) readText(name string) (path, text string, err error) {
	path = f.resolve(name)
	text, err = input.ReadText(path, input.MaxModelBytes)
	return path, text, err
}

func (f *File) load(name string) (expr.Array, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	array, ok := f.arrays[name]
	if !ok {
		var err error
		file, _, _ := strings.Cut(name, expr.PartSeparator)
		if array, err = data.Load(f.resolve(file) + name[len(file):]); err != nil {
			return expr.Array{}, err
		}
		f.arrays[name] = array
	}
	return array, nil
}
