package modelfile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
	"github.com/dynsim/dynsim/model"
)

// A hint is the remedy for text that matches a regular expression.
type hint struct {
	looks, remedy string
}

func firstHint(hints []hint, text string) string {
	for _, h := range hints {
		if regexp.MustCompile(h.looks).MatchString(text) {
			return h.remedy
		}
	}
	return ""
}

var (
	notFinite = input.Pattern(`(?i)^[-+]?\.(nan|inf)$`)
	// As an expression, MATLAB's row [1 -2] would be [-1].
	spacedNumbers = input.Pattern(`^[-+−]?[\d.]+([eE][-+]?\d+)?([\s;]+[-+−]?[\d.]+([eE][-+]?\d+)?)+$`)
)

// keyHints are for an unknown key at the top of a file.
var keyHints = []hint{
	{`/dt$|'$|\)$`, "indent it under equations"},
	{`^(dt|method|rtol|atol|max_dt|step)$`, "it goes under solver, as in solver: {method: rk4, dt: 0.01}"},
	{`^(activation|storage|form|coding)$`, "indent it under options"},
	{`^(params?|pars?|const.*)$`, `did you mean "parameters"?`},
	{`^(t|t_?(max|end|span|final)|duration|total)$`, `did you mean "time"?`},
}

func keyRemedy(key string, known []string) string {
	remedy := expr.Suggest(key, known)
	if !slices.Contains(known, "equations") {
		return remedy
	}
	if !strings.HasSuffix(remedy, "?") {
		remedy = "indent it if it belongs to the section above; " + remedy
	}
	return cmp.Or(firstHint(keyHints, key), remedy)
}

// samples show each key with a value of the right form.
var samples = map[string]string{
	"parameters": "{tau: 10}", "equations": "{dv/dt: -v}", "initial": "{v: 1}", "noise": "{v: 0.1}", "region": "{v: [-2, 2]}",
	"solver": "{method: rk4, dt: 0.01}", "options": "{activation: tanh}", "set": "{v: 0}", "time": "[0, 100]", "energy": "v^2/2",
}

// mappingRemedy is for a section that holds n in place of a mapping.
func mappingRemedy(section string, n *yaml.Node) string {
	switch {
	case n.Kind == yaml.SequenceNode && n.Style == 0:
		return "remove the leading dashes"
	case strings.Contains(n.Value, "="):
		return "write a colon and a space in place of ="
	case strings.Contains(n.Value, ":"):
		return "put a space after the colon"
	case samples[strings.ToLower(section)] != "":
		return fmt.Sprintf("for example, %s: %s", section, samples[strings.ToLower(section)])
	}
	return `"dynsim example" lists models to start from`
}

// valueRemedy is for a key that holds a mapping in place of a value.
func valueRemedy(key string) string {
	key = strings.ToLower(key)
	switch {
	case key == "time" || key == "energy":
		return fmt.Sprintf("for example, %s: %s", key, samples[key])
	case samples[key] != "":
		return "to start a section, remove the spaces before " + key
	}
	return `check the indentation, and put quotes round an expression that holds ": " or starts with {`
}

// strayedSettings warns of a setting that was typed among the definitions, where it does nothing.
func strayedSettings(spec model.Spec, text string) (warnings []string) {
	for _, d := range slices.Concat(spec.Parameters, spec.Equations) {
		place := map[string]string{"time": "without indentation", "seed": "without indentation", "dt": "under solver"}[d.Name]
		if place != "" && spec.Family == nil && !isUsed(d.Name, text) {
			warnings = append(warnings, fmt.Sprintf("%v: nothing uses %s, which is an ordinary name here; to set the run's %[2]s, write it %s", d.Pos, d.Name, place))
		}
	}
	return warnings
}

// isUsed reports whether a name appears other than as a key.
func isUsed(name, text string) bool {
	return regexp.MustCompile(`(?m)^[^#\n]*\b` + name + `\b *([^: ]|$)`).MatchString(text)
}
