package data

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
)

// Examples is a table to learn from, with an example in each row. Goroutines may share one.
// A system that is built from it keeps it, so it must not change afterwards.
type Examples struct {
	// Inputs has a column for each of the InputNames.
	Inputs     *mat.Dense
	InputNames []string
	// Targets holds the number in the target column, or the position of its word among Classes. It is nil if there is no such column.
	Targets []float64
	// Classes lists the words of the target column in alphabetical order. It is nil if that holds numbers.
	Classes []string
}

// Columns chooses the columns of [Examples] by their headings.
type Columns struct {
	// Target is what is to be predicted. By default it is the column of words, or else the last one.
	Target string
	// Inputs are by default all the others.
	Inputs []string
	// Unsupervised makes a last column of numbers an input, unless it is named as the Target.
	Unsupervised bool
}

// LoadExamples reads a text table with a header, whose target column may hold class names.
func LoadExamples(path string, columns Columns) (_ *Examples, err error) {
	defer expr.Catch(&err)
	text, err := input.ReadText(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	t := newTable(path, text)
	e := &Examples{InputNames: t.pickExamples(columns)}
	t.read(text)
	e.Inputs = mat.NewDense(t.rows, len(t.picked), t.values)
	t.readTargets(e)
	return e, nil
}

// pickExamples sets the columns that are read, and returns the names of the inputs.
func (t *table) pickExamples(columns Columns) (inputs []string) {
	names := t.columnNames()
	if names == nil {
		t.failAt(t.first, 0, "a table of examples needs a header; add a line above this one that names each column")
	}
	if t.labelled && len(t.header.content()) > len(names) { // the column of names has a heading too, and may hold the classes
		names = slices.Insert(names, 0, t.header.content()[0].text)
	}
	first := t.to - len(names) // the cell under the first name
	isWord := func(c cell) bool { return !isValue(c) && c.text != "" }
	target := len(names) - 1
	switch cells := t.first.cells[first:t.to]; {
	case columns.Target != "":
		target = findColumn(t.file, names, columns.Target)
	case isWord(cells[target]):
	case slices.ContainsFunc(cells, isWord) && !columns.Unsupervised:
		i := slices.IndexFunc(cells, isWord)
		t.failAt(t.first, first+i, "the target may be the words under %.40q or the last column, %.40q; name it as the target", names[i], names[target])
	case columns.Unsupervised:
		target = -1
	}
	if target >= 0 {
		t.target = first + target
	}
	if inputs = columns.Inputs; inputs == nil {
		for i, name := range names {
			if i != target && first+i >= t.from {
				inputs = append(inputs, name)
			}
		}
	}
	for _, name := range inputs {
		i := findColumn(t.file, names, name)
		if i == target || first+i < t.from {
			fail(expr.Pos{File: t.file}, "the column %.40q holds the targets or names, so it cannot be an input", name)
		}
		t.picked = append(t.picked, first+i-t.from)
	}
	if t.picked == nil {
		fail(expr.Pos{File: t.file}, "the table has no column beside the target; add the inputs")
	}
	return inputs
}

// readTargets takes the column for numbers if its first cell is one, and otherwise for the names of classes.
func (t *table) readTargets(e *Examples) {
	spelt := map[string]string{}
	for _, w := range t.words {
		x, _, ok := parseCell(w.text)
		numeric := e.Targets != nil || ok && e.Classes == nil
		key := strings.TrimRight(strings.ToLower(norm.NFKC.String(w.text)), ". ")
		switch {
		case w.text == "" || numeric && !ok || missing().MatchString(w.text) && key != "none":
			fail(w.pos, "the target %.40q is missing, or is no number like those above; fill it in or remove the row", w.text)
		case numeric:
			e.Targets = append(e.Targets, x)
		case spelt[key] == "":
			spelt[key], e.Classes = w.text, append(e.Classes, w.text)
		case spelt[key] != w.text:
			fail(w.pos, "%.40q and %.40q differ only in letter case or in how they are typed; spell one class one way, and give two classes distinct names", w.text, spelt[key])
		}
	}
	if e.Classes != nil {
		slices.Sort(e.Classes)
		for _, w := range t.words {
			position, _ := slices.BinarySearch(e.Classes, w.text)
			e.Targets = append(e.Targets, float64(position))
		}
	}
}

// ClassName returns the class that a value of Targets stands for. Without examples or classes, it is the number itself.
func (e *Examples) ClassName(target float64) string {
	if e != nil && target >= 0 && target < float64(len(e.Classes)) {
		return e.Classes[int(target)]
	}
	return strconv.FormatFloat(target, 'g', -1, 64)
}

// LoadRows reads further inputs. From a table with a header it takes the columns of the same names, in any order.
// Without examples it is [Load].
func (e *Examples) LoadRows(path string) (expr.Array, error) {
	if e == nil {
		return Load(path)
	}
	return LoadColumns(path, func(header []string) (picked []int, err error) {
		for _, name := range e.InputNames {
			picked = append(picked, findColumn(path, header, name))
		}
		return picked, nil
	})
}
