package learning

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/atomicfile"
	"github.com/dynsim/dynsim/model"
)

const (
	designFile    = "network.json"
	designVersion = 1
)

// A design is what a network's answers depend on besides its weights.
type design struct {
	Version  int               `json:"version"`
	Settings map[string]string `json:"settings"`
}

func (n *Network) design() design {
	settings := map[string]string{}
	note := func(name string, value any) { settings[name] = fmt.Sprint(value) }
	noteValue := func(name string) {
		if node := n.system.Lookup(name); node != nil {
			settings[name] = fmt.Sprintf("%.9g", n.system.Eval(n.system.End, n.state, node)[0].Data[0])
		}
	}
	switch f := n.system.Family.(type) {
	case Feedforward:
		note("model", "feedforward")
		note("hidden", n.Matrix("hidden").RawMatrix().Data)
		note("activation", cmp.Or(f.Activation, Activations[0]))
		note("output", cmp.Or(f.Output, Outputs[0]))
	case RBF:
		note("model", "rbf")
		note("learned centres", f.Placement == Learned)
	case Competitive:
		note("model", "competitive")
	case Kohonen:
		note("model", "kohonen")
		note("grid", n.Grid)
		note("winner", cmp.Or(f.Winner, Nearest))
		if f.Winner == Heskes {
			noteValue("sigma")
		}
	case Boltzmann:
		note("model", "boltzmann")
		noteValue("hidden")
		noteValue("T")
	}
	if n.Kind == Supervised {
		note("loss", n.loss())
	}
	if n.Window > 0 {
		noteValue("horizon")
	}
	if classes := n.Classifier(); classes != nil {
		note("classes", classes.Labels)
	}
	if table := n.system.Spec.Table; table != nil {
		note("inputs", table.InputNames)
		note("class names", table.Classes)
	}
	return design{designVersion, settings}
}

// Files returns the paths that [Network.Save] writes and [Network.Load] reads.
func (n *Network) Files(folder string) (paths []string) {
	for _, name := range slices.Sorted(maps.Keys(n.Weights())) {
		paths = append(paths, weightFile(folder, name))
	}
	return append(paths, filepath.Join(folder, designFile))
}

func weightFile(folder, name string) string { return filepath.Join(folder, name+".npy") }

// Save writes each of the weights as NAME.npy, and the options that they
// belong to as network.json. It refuses to replace any of inputs.
func (n *Network) Save(folder string, inputs ...string) error {
	for name, value := range n.Weights() {
		if err := data.Save(weightFile(folder, name), value, inputs...); err != nil {
			return err
		}
	}
	return atomicfile.Write(filepath.Join(folder, designFile), inputs, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(n.design())
	})
}

// Load returns the network with the weights in a folder. It refuses those that were trained
// with other options, unless the folder has no network.json, as when another program wrote it.
func (n *Network) Load(folder string) (*Network, error) {
	if err := n.checkDesign(filepath.Join(folder, designFile)); err != nil {
		return nil, err
	}
	var changes []model.Def
	for _, name := range slices.Sorted(maps.Keys(n.Weights())) {
		path := weightFile(folder, name)
		value, err := data.Load(path)
		if err != nil {
			return nil, err
		}
		shape := n.system.Lookup(name).Shape
		if !alike(value.Shape, shape) {
			return nil, expr.Errorf(expr.Pos{File: path}, "the saved %s has shape %v, but this model needs %v; %s", name, value.Shape, shape, sameModel)
		}
		changes = append(changes, model.Define(name, expr.Array{Shape: shape, Data: value.Data}))
	}
	system, err := n.system.With(changes...)
	if err != nil {
		return nil, err
	}
	return At(system, n.t, system.Initial()), nil
}

const sameModel = "use the model and the settings of that training, or train again"

func (n *Network) checkDesign(path string) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var saved design
	if err == nil {
		err = json.Unmarshal(text, &saved)
	}
	pos := expr.Pos{File: path}
	switch {
	case err != nil:
		return expr.Errorf(pos, "%v; train again, or remove this file to use the weights unchecked", err)
	case saved.Version != designVersion:
		return expr.Errorf(pos, "the file has version %d, and this dynsim reads version %d; use a later one", saved.Version, designVersion)
	}
	now := n.design().Settings
	for _, name := range append([]string{"model"}, slices.Sorted(maps.Keys(saved.Settings))...) {
		if saved.Settings[name] != now[name] {
			return expr.Errorf(pos, "the weights were trained with %s: %s, but this model has %s; %s", name, saved.Settings[name], cmp.Or(now[name], "none"), sameModel)
		}
	}
	return nil
}
