// Package xpp translates the .ode files of XPPAUT into a [model.Spec], keeping XPP's meaning.
//
// Lines are joined and arrays written out (expand.go), statements become symbols with parsed formulas
// (statements.go, formula.go), and each formula is printed in dynsim's language (print.go). Faults
// are raised by panicking with an *expr.Error, which Translate catches.
package xpp

import (
	"path/filepath"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// Translate returns the model in the text of an .ode file, and a warning for each place where XPP
// does not take the file at its word, or dynsim does not follow XPP.
func Translate(path, text string, read ReadFunc) (spec model.Spec, warnings []string, err error) {
	defer expr.Catch(&err)
	f := &file{
		read: read, warned: map[string]bool{}, named: map[string]*symbol{}, byRole: map[role][]*symbol{},
		options: map[string]item{}, taken: map[string]bool{}, helpers: map[string]string{}, runs: map[[2]*symbol]string{},
		spec: model.Spec{Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), Pos: expr.Pos{File: path}},
	}
	if lines := f.logicalLines(path, text); equationCount().MatchString(text) && len(lines) > 0 {
		f.oldStatements(lines[1:])
	} else {
		for _, l := range f.expandArrays(lines) {
			f.statement(l)
		}
	}
	f.delayed = f.hasDelays()
	f.settleLists()
	f.settleSolver()
	if len(f.byRole[state]) == 0 {
		fail(f.spec.Pos, "the file has no differential equation; write one as x'=... or dx/dt=...")
	}
	f.chooseNames()
	f.markMoving()
	f.settleDraws()
	for _, s := range f.symbols {
		f.translate(s)
	}
	for _, g := range f.globals {
		f.translateGlobal(g)
	}
	f.settleRegion()
	f.settleAngles()
	return f.spec, f.warnings, nil
}
