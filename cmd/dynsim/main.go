// Dynsim simulates and analyses continuous-time neural dynamics. Run it without
// arguments for its commands.
//
// Each command has a file, which calls register from its init function. A
// command on a model is a modelCommand: it is handed a job, and tells the job
// what to say, report, tabulate and draw.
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

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/internal/files/atomicfile"
)

// The exit statuses besides 0.
const (
	statusFailed      = 1
	statusBadInput    = 2
	statusEnergyRises = 3
	statusInterrupted = 130
)

// An exitStatus is an error that ends dynsim with that status, when the command has already said why.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// badInput returns an error that is the user's to mend. Every *expr.Error is one.
func badInput(format string, args ...any) error { return expr.Errorf(expr.Pos{}, format, args...) }

var commands []func() *cobra.Command

func register(command func() *cobra.Command) { commands = append(commands, command) }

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

// explain returns the exit status and the message for an error.
func explain(err error) (status int, message string) {
	if _, wrong := errors.AsType[*expr.Error](err); wrong || errors.Is(err, atomicfile.ErrInput) {
		return statusBadInput, err.Error()
	}
	if errors.Is(err, context.Canceled) {
		return statusInterrupted, "interrupted"
	}
	return statusFailed, err.Error()
}

// version returns the module's version, which the Go tool derives from the commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// inFile gives a place to an error that has none.
func inFile(path string, err error) error {
	if fault, ok := errors.AsType[*expr.Error](err); ok && fault.Pos == (expr.Pos{}) {
		fault.Pos.File = path
	}
	return err
}
