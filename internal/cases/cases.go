// Package cases is the catalogue of solved problems that every package tests against:
// reference systems with independent values, ART sequences, and model files of kinds
// that trip other simulators.
package cases

import (
	"embed"
	"encoding/json"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"
)

//go:embed reference.json art.json faults
var files embed.FS

// ART is a sequence of patterns and what the discrete algorithm makes of it.
type ART struct {
	Name, Note  string
	Kind        string  // "binary" or "fuzzy"
	Inputs      int     `json:"n"`
	Nodes       int     `json:"m"`
	Vigilance   float64 `json:"rho"`
	Beta        float64
	EpochLength int `json:"epoch_length"`
	Patterns    [][]float64
	Categories  []int       `json:"expected_categories"`
	Resets      []int       `json:"expected_resets"`
	Templates   [][]float64 `json:"expected_templates"`
}

// ARTs returns the ART sequences.
func ARTs() []ART { return decode[[]ART]("art.json") }

// Fault is a model file whose header says how to run it and what must hold.
type Fault struct {
	Name   string
	Text   string   // the whole file
	Group  string   // simulate, solvers, stability, phase or learning
	Run    string   // the command and its flags
	Exit   int      // the exit status
	Says   []string // words on standard error
	Expect []string // Python expressions over the JSON result r
}

// Faults returns the model files, in the order of their names.
func Faults() []Fault {
	var faults []Fault
	for _, name := range must(fs.Glob(files, "faults/*.yaml")) {
		faults = append(faults, FaultNamed(strings.TrimSuffix(path.Base(name), ".yaml")))
	}
	return faults
}

var header = regexp.MustCompile(`(?m)^# (\w+): (.*)$`)

// FaultNamed returns one model file, such as "late-pulse". It panics if there is none.
func FaultNamed(name string) Fault {
	f := Fault{Name: name, Text: string(must(files.ReadFile("faults/" + name + ".yaml")))}
	for _, line := range header.FindAllStringSubmatch(f.Text, -1) {
		switch value := line[2]; line[1] {
		case "group":
			f.Group = value
		case "run":
			f.Run = value
		case "exit":
			f.Exit = must(strconv.Atoi(value))
		case "says":
			f.Says = append(f.Says, value)
		case "expect":
			f.Expect = append(f.Expect, value)
		}
	}
	return f
}

func decode[T any](name string) T {
	v := new(T)
	return *must(v, json.Unmarshal(must(files.ReadFile(name)), v))
}

// must panics on an error, which can only be a mistake in an embedded file or in a test.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
