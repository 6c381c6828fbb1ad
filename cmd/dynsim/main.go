// Dynsim simulates and analyses continuous-time neural dynamics. Run it without
// arguments for its commands.
//
// Each command has a file, and an entry in commands. A command on a model is a
// modelCommand: it is handed a job, and tells the job what to say, report,
// tabulate and draw.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/dynsim/dynsim/internal/compiler/engine"
)

var commands = []func() *cobra.Command{
	attractorsCommand, bifurcationsCommand, equilibriaCommand, exampleCommand, exploreCommand, exponentsCommand,
	lyapunovCommand, phaseCommand, prcCommand, predictCommand, showCommand, simulateCommand, sweepCommand,
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C does not wait for the files
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// run is the whole program, and returns its exit status.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	started := false
	root := &cobra.Command{
		Use:           "dynsim",
		Short:         "Simulate and analyse continuous-time neural dynamics",
		Example:       "  dynsim example hopfield\n  dynsim simulate hopfield.yaml",
		Version:       version() + " (" + engine.Backend() + ")",
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRun: func(command *cobra.Command, _ []string) { // cobra checks these only afterwards
			started = command.ValidateRequiredFlags() == nil && command.ValidateFlagGroups() == nil
		},
	}
	for _, command := range commands {
		root.AddCommand(command())
	}
	root.SetArgs(append([]string{}, args...))
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if !started {
		err = badInput("%v\nRun '%s --help' for usage.", err, command.CommandPath())
	}
	if status, said := errors.AsType[exitStatus](err); said {
		return int(status)
	}
	status, message := explain(err)
	fmt.Fprintln(stderr, "dynsim:", message)
	return status
}

// version returns the module's version, which the Go tool derives from the commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
