package modelfile

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"
)

const schemaPath = "../docs/model.schema.json"

var update = flag.Bool("update", false, "write "+schemaPath+" anew")

type object = map[string]any

func described(description string, schema object) object {
	schema["description"] = description
	return schema
}

func ref(name string) object { return object{"$ref": "#/definitions/" + name} }

// closed gives the schema of a mapping, which must describe just the keys that the reader takes.
func closed[T any](t *testing.T, fields map[string]field[T], properties object) object {
	if keys := slices.Sorted(maps.Keys(fields)); !slices.Equal(keys, slices.Sorted(maps.Keys(properties))) {
		t.Errorf("the schema must describe exactly the keys %v", keys)
	}
	return object{"type": "object", "properties": properties, "additionalProperties": false}
}

// familyRules asks each family which options it takes.
func familyRules() (rules []object) {
	for _, name := range slices.Sorted(maps.Keys(families)) {
		o, properties := &options{choices: map[string][]string{}}, object{}
		families[name](o)
		for key, choices := range o.choices {
			if properties[key] = (object{"type": "string"}); choices != nil {
				properties[key] = object{"enum": choices}
			}
		}
		rules = append(rules, object{
			"if":   object{"required": []string{"model"}, "properties": object{"model": object{"const": name}}},
			"then": object{"properties": object{"options": object{"properties": properties, "additionalProperties": false}}},
		})
	}
	return rules
}

func schema(t *testing.T) object {
	positive := func(description string) object {
		return described(description, object{"type": []string{"number", "string"}, "exclusiveMinimum": 0})
	}
	solver := closed(t, solverFields, object{
		"method": described("The method; with neither it nor dt, dynsim chooses an adaptive one.", object{"type": "string"}),
		"dt":     positive("The fixed step; alone, it means RK4."),
		"rtol":   positive("The relative tolerance of an adaptive method."),
		"atol":   positive("The absolute tolerance of an adaptive method."),
		"max_dt": positive("The longest step of an adaptive method."),
	})
	event := closed(t, eventFields, object{
		"name": described("The event's name in the results.", object{"type": []string{"string", "number"}}),
		"when": described("A condition, such as v > 30; the event fires when it turns true.", ref("value")),
		"set":  described("New values of states, all computed from those before the event.", ref("values")),
		"stop": described("Whether the event ends the run.", object{"type": "boolean"}),
	})
	event["required"] = []string{"when"}
	plot := closed(t, plotFields, object{
		"axes":            described("The labels of the two axes.", object{"type": "array", "minItems": 2, "maxItems": 2}),
		"paths":           described("Pairs [x, y] under their labels, followed through the run.", ref("values")),
		"lines":           described("Pairs [x, y] of lists under their labels, at the end of the run.", ref("values")),
		"points":          described("Pairs [x, y] under their labels, at the end of the run.", ref("values")),
		"images":          described("Matrices under their titles, at the end of the run.", ref("values")),
		"spectrum":        described("Expressions under their labels, whose power spectra are drawn.", ref("values")),
		"autocorrelation": described("Expressions under their labels, whose autocorrelations are drawn.", ref("values")),
		"transient":       described("The time at the start that a spectrum and an autocorrelation leave out.", ref("value")),
		"contours":        described("The name of a function of a point [x, y], whose level lines are drawn.", object{"type": "string"}),
		"boundary":        described("The name of a function of a point [x, y], which is shaded where it is positive.", object{"type": "string"}),
	})
	root := closed(t, modelFields, object{
		"name":       described("A title for summaries and pictures.", object{"type": []string{"string", "number"}}),
		"model":      described("A built-in family, in place of equations.", object{"enum": slices.Sorted(maps.Keys(families))}),
		"options":    described("The words that choose the family's variant.", object{"type": []string{"object", "null"}}),
		"parameters": described("Named numbers, lists, lists of rows or expressions.", ref("values")),
		"equations":  described("dv/dt or v' for a state, f(u) for a function, a name for an output.", ref("values")),
		"initial":    described("The start of each state, which also gives its shape; left out, the scalar 0.", ref("values")),
		"time":       described("The end of the run, or [start, end].", ref("value")),
		"solver":     described("How the run is computed.", solver),
		"energy":     described("The candidate Lyapunov function.", ref("value")),
		"angles":     described("The period of each state that is an angle, where the equations do not show it.", ref("values")),
		"history":    described("A formula in t for each state before the start, which delays read.", ref("values")),
		"labels":     described("Text that replaces a name in headings and on axes.", object{"type": "object", "additionalProperties": object{"type": "string"}}),
		"table": described("The examples that a learning model learns from: a file with a header.", object{"anyOf": []object{{"type": "string"}, closed(t, tableFields, object{
			"file":   described("The table's file.", object{"type": "string"}),
			"target": described("The heading of what is to be predicted; by default the last column.", object{"type": "string"}),
			"inputs": described("The headings of the inputs; by default all the others.", object{"type": "array"}),
		})}}),
		"region": described("[low, high] for each state: the box that analyses search and plots show.", ref("values")),
		"events": described("Resets and stops.", object{"type": []string{"array", "null"}, "items": event}),
		"noise":  described("For a state, the factor of dB (Itô).", ref("values")),
		"plots":  described("Pictures of a run, each under the name of its file.", object{"type": []string{"object", "null"}, "additionalProperties": plot}),
		"seed":   described("Fixes every random number.", object{"type": "integer", "minimum": 0}),
	})
	maps.Copy(root, object{
		"$schema": "http://json-schema.org/draft-07/schema#",
		"title":   "dynsim model",
		"anyOf":   []object{{"required": []string{"equations"}}, {"required": []string{"model"}}},
		"allOf":   familyRules(),
		"definitions": object{
			"value":  object{"type": []string{"number", "string", "array"}, "minItems": 1, "items": ref("value")},
			"values": object{"type": []string{"object", "null"}, "additionalProperties": ref("value")},
		},
	})
	return root
}

func TestSchemaIsCurrent(t *testing.T) {
	var want bytes.Buffer
	encoder := json.NewEncoder(&want)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(schema(t)); err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(schemaPath, want.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(schemaPath); !bytes.Equal(bytes.ReplaceAll(got, []byte("\r"), nil), want.Bytes()) {
		t.Errorf("%s is out of date; run: go test ./modelfile -run Schema -update", schemaPath)
	}
}

func TestSchemaAgreesWithTheReader(t *testing.T) {
	compiled, err := jsonschema.NewCompiler().Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	const base = "equations: {x': 1}\n"
	texts := []string{clean, base, base + "initail: {}", base + "solver: {dt: 0}", base + "events: [{stop: true}]", base + "seed: -1",
		base + "time: {end: 1}", "model: nothing", "model: hopfield\noptions: {storage: none}", "model: hopfield\noptions: {storge: hebb}"}
	examples, _ := filepath.Glob("../examples/*.yaml")
	for _, path := range examples {
		content, _ := os.ReadFile(path)
		texts = append(texts, string(content))
	}
	for _, text := range texts {
		var document any
		if err := yaml.Load([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		_, readErr := Parse("m", []byte(text))
		if schemaErr := compiled.Validate(document); (readErr == nil) != (schemaErr == nil) {
			t.Errorf("%.200s\nthe reader says %v, and the schema %v", text, readErr, schemaErr)
		}
	}
}
