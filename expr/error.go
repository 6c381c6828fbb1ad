package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Pos is a place in a file. Lines and columns count from 1; 0 is unknown.
type Pos struct {
	File         string
	Line, Column int
}

// String gives as much of "file:line:column" as is known.
func (p Pos) String() string {
	text := p.File
	if p.Line > 0 {
		text += fmt.Sprintf(":%d", p.Line)
		if p.Column > 0 {
			text += fmt.Sprintf(":%d", p.Column)
		}
	}
	return strings.TrimPrefix(text, ":")
}

// Error is a fault in a user's input. Its message gives the cause and a remedy.
type Error struct {
	Pos     Pos
	Message string
	// Cause is the error that the message reports, such as [io/fs.ErrNotExist], or nil.
	Cause error
}

// Errorf returns an [*Error] at pos. An error among the arguments becomes its Cause.
func Errorf(pos Pos, format string, args ...any) error {
	e := &Error{Pos: pos, Message: fmt.Sprintf(format, args...)}
	for _, arg := range args {
		if cause, ok := arg.(error); ok {
			e.Cause = cause
		}
	}
	return e
}

func (e *Error) Unwrap() error { return e.Cause }

func (e *Error) Error() string {
	if place := e.Pos.String(); place != "" {
		return place + ": " + e.Message
	}
	return e.Message
}

// Within makes an error in a file name the value that holds it.
func (e *Error) Within(name string) {
	if e.Pos.Line > 0 && name != "" {
		e.Message += fmt.Sprintf(" (in %.60s)", name)
	}
}

// Catch turns a panic with an [*Error] into the error *err. It must be deferred.
func Catch(err *error) {
	switch caught := recover().(type) {
	case nil:
	case *Error:
		*err = caught
	default:
		panic(caught)
	}
}

func fail(format string, args ...any) { failAt(Pos{}, format, args...) }

func failAt(pos Pos, format string, args ...any) { panic(Errorf(pos, format, args...)) }

// Suggest returns a remedy for an unknown name: the nearest known one, or
// else the first few.
func Suggest(name string, known []string) string {
	if len(known) == 0 {
		return "none is defined"
	}
	known = slices.Sorted(slices.Values(known))
	// Only a bounded prefix is compared, so that an absurd name costs no time.
	brief := func(s string) string { return strings.ToLower(s[:min(len(s), 64)]) }
	distance := func(s string) int { return levenshtein.ComputeDistance(brief(name), brief(s)) }
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= max(len([]rune(name))/2, min(1, len(name)-1)) {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	for _, other := range known {
		if a, b := brief(name), brief(other); min(len(a), len(b)) >= 4 && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a)) {
			return fmt.Sprintf("did you mean %q?", other)
		}
	}
	const most = 16
	if len(known) > most {
		known = append(known[:most], "...")
	}
	return "known are " + strings.Join(known, ", ")
}
