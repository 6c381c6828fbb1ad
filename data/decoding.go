package data

import "github.com/dynsim/dynsim/expr"

// Limits on a file, and on one line of a text table.
const maxFileBytes, maxLineBytes = 2 << 30, 1 << 26

// fail refuses a file by panicking with an *expr.Error, which the exported functions catch.
func fail(pos expr.Pos, format string, args ...any) { panic(expr.Errorf(pos, format, args...)) }
