package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/dynsim/dynsim/expr"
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

// inFile gives a place to an error that has none.
func inFile(path string, err error) error {
	if fault, ok := errors.AsType[*expr.Error](err); ok && fault.Pos == (expr.Pos{}) {
		fault.Pos.File = path
	}
	return err
}
