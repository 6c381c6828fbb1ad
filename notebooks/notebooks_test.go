// Package notebooks checks that each study still prints what its README shows.
package notebooks

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write the results and figures of the studies anew")

// Each paragraph that a study prints is one output block of its README, in order, and each go block is declarations of its program.
func TestStudiesAreCurrent(t *testing.T) {
	programs, _ := filepath.Glob("*/main.go")
	if len(programs) == 0 {
		t.Fatal("there are no studies")
	}
	for _, program := range programs {
		folder := filepath.Dir(program)
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(folder, "README.md")
			page, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			want := withCode(t, withResults(t, string(page), run(t, folder)), program)
			if *update {
				if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
					t.Fatal(err)
				}
			} else if want != string(page) {
				t.Errorf("%s is stale; run: go test ./notebooks -update\nIt would be:\n%s", path, want)
			}
		})
	}
}

// run returns what a study prints. It leaves the figures alone unless they are to be updated.
func run(t *testing.T, folder string) string {
	program := filepath.Join(t.TempDir(), "study.exe")
	if output, err := exec.Command("go", "build", "-o", program, "./"+folder).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	study := exec.CommandContext(t.Context(), program)
	if study.Dir = filepath.Dir(program); *update {
		study.Dir = folder
	}
	output, err := study.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

func withResults(t *testing.T, page, printed string) string {
	block := regexp.MustCompile("(?ms)^```output\n.*?^```$")
	paragraphs := strings.Split(strings.TrimRight(printed, "\n"), "\n\n")
	if blocks := len(block.FindAllString(page, -1)); blocks != len(paragraphs) {
		t.Fatalf("the README has %d output blocks for the %d paragraphs of:\n%s", blocks, len(paragraphs), printed)
	}
	return block.ReplaceAllStringFunc(page, func(string) (result string) {
		result, paragraphs = "```output\n"+paragraphs[0]+"\n```", paragraphs[1:]
		return result
	})
}

// withCode brings each go block up to date with the program's declarations of the same names.
func withCode(t *testing.T, page, program string) string {
	source, err := os.ReadFile(program)
	if err != nil {
		t.Fatal(err)
	}
	name := regexp.MustCompile(`(?m)^(?:func|var) (\w+)`)
	declarations := map[string]string{}
	for _, text := range regexp.MustCompile(`(?ms)^(?://[^\n]*\n)*(?:func|var) (?:[^\n]*[^{(\n]$|.*?^[})][^\n]*)`).FindAllString(string(source), -1) {
		declarations[name.FindStringSubmatch(text)[1]] = text
	}
	return regexp.MustCompile("(?ms)^```go\n.*?^```$").ReplaceAllStringFunc(page, func(block string) string {
		var shown []string
		for _, match := range name.FindAllStringSubmatch(block, -1) {
			if declarations[match[1]] == "" {
				t.Fatalf("%s does not declare %s", program, match[1])
			}
			shown = append(shown, declarations[match[1]])
		}
		return "```go\n" + strings.Join(shown, "\n\n") + "\n```"
	})
}

func TestJupyterNotebookRuns(t *testing.T) {
	if _, err := exec.LookPath("jupyter-nbconvert"); err != nil {
		t.Skip("needs nbconvert, nbclient, ipykernel and NumPy")
	}
	folder := t.TempDir()
	if output, err := exec.Command("go", "build", "-o", folder, "../cmd/dynsim").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	notebook, err := os.Open("python.ipynb")
	if err != nil {
		t.Fatal(err)
	}
	defer notebook.Close()
	t.Setenv("PATH", folder+string(os.PathListSeparator)+os.Getenv("PATH"))
	jupyter := exec.CommandContext(t.Context(), "jupyter-nbconvert", "--stdin", "--execute", "--to", "notebook", "--stdout")
	jupyter.Dir, jupyter.Stdin = folder, notebook
	if output, err := jupyter.CombinedOutput(); err != nil || !strings.Contains(string(output), "image/png") {
		t.Fatalf("%v\n%s", err, output)
	}
}
