package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/dynsim/dynsim/examples"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/atomicfile"
)

func exampleCommand() *cobra.Command {
	var asJSON bool
	var names []string
	for _, example := range examples.All() {
		names = append(names, example.Name)
	}
	command := &cobra.Command{
		Use:       "example [NAME]",
		Short:     "List the bundled examples, or write one here as NAME.yaml",
		Example:   "  dynsim example\n  dynsim example hopfield",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: names,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return listExamples(command.OutOrStdout(), asJSON)
			}
			name := strings.TrimSuffix(strings.ToLower(args[0]), ".yaml")
			if i := slices.Index(names, name); i >= 0 {
				return writeExample(command.OutOrStdout(), examples.All()[i], asJSON)
			}
			return badInput("there is no example %.60q; %s\n'dynsim example' lists them all.", name, expr.Suggest(name, names))
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return command
}

func listExamples(out io.Writer, asJSON bool) error {
	var list []object
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, example := range examples.All() {
		list = append(list, object{{"name", example.Name}, {"summary", example.Summary}})
		if !asJSON {
			fmt.Fprintf(table, "%s\t%s\n", example.Name, example.Summary)
		}
	}
	if asJSON {
		return printJSON(out, object{{"examples", list}, {"warnings", []string{}}})
	}
	return table.Flush()
}

// writeExample never replaces a file that differs, since it may hold the user's changes.
func writeExample(out io.Writer, example examples.Example, asJSON bool) error {
	path := example.Name + ".yaml"
	if _, err := os.Lstat(path); err == nil {
		if old, _ := os.ReadFile(path); string(old) != example.Text {
			return badInput("%s exists and differs from the example; move it away, or work in another folder", path)
		}
	} else if err := atomicfile.WriteBytes(path, nil, []byte(example.Text)); err != nil {
		return err
	}
	if asJSON {
		return printJSON(out, object{{"files", []string{path}}, {"warnings", []string{}}})
	}
	_, err := fmt.Fprintf(out, "Wrote %s. Try: dynsim simulate %[1]s\n", path)
	return err
}
