package modelfile

import (
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
)

var (
	leadingTabs = input.Pattern(`(?m)^\t+`)
	// A model pasted from a page may bring no-break spaces and Markdown's fences with it.
	fence = input.Pattern("(?m)^```\\w*$")
	// The versions of YAML differ in the types of scalars, which are all text here. The parser knows only 1.1.
	version = input.Pattern(`(?m)^(%YAML +1\.)\d`)
)

// parseDocument returns the root node of the one document in text.
func parseDocument(file, text string) (*document, *yaml.Node) {
	text = fence().ReplaceAllString(strings.ReplaceAll(text, "\u00a0", " "), "")
	if strings.Contains(text, "%YAML") {
		text = version().ReplaceAllString(text, "${1}1")
	}
	if !strings.Contains("\n"+text, "\n ") {
		// YAML forbids indenting with tabs, but without spaces beside them their meaning is plain.
		text = leadingTabs().ReplaceAllStringFunc(text, func(tabs string) string { return strings.Repeat(" ", len(tabs)) })
	}
	d := &document{file: file, source: []rune(text), lineStarts: []int{0}}
	for i, r := range d.source {
		if r == '\n' {
			d.lineStarts = append(d.lineStarts, i+1)
		}
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var node yaml.Node
		switch err := decoder.Decode(&node); {
		case errors.Is(err, io.EOF) && root == nil:
			fail(expr.Pos{File: file}, "the file is empty; \"dynsim example\" lists models to start from")
		case errors.Is(err, io.EOF):
			return d, root
		case err != nil:
			d.syntaxError(err)
		case len(node.Content) == 0 || isEmpty(node.Content[0]):
		case root != nil:
			fail(d.pos(node.Content[0]), "a second YAML document starts here; remove the --- above, or give each model a file")
		default:
			root = node.Content[0]
		}
	}
}

// syntaxHints are for a line that YAML rejects.
var syntaxHints = []hint{
	{`^ *\t`, "indent with spaces alone"},
	{`^[^:]*=`, "write name: value, not name = value"},
	{`^[^:]*:[^\s:][^:]*$`, "put a space after the colon"},
	{`^[^:]*$`, "write name: value, or indent further a line that goes on from the one above"},
	{`:\s+- `, "remove the space after the leading minus"},
	{`:\s+\|.*\|`, "write abs(x), not |x|"},
	{`\?.*: `, "write if(condition, a, b), not condition ? a : b"},
	{`\]\s*\[`, "put a comma between rows"},
	{`:\s+[\[*&!|>@%"']|\{.*[\[(]|\[.*: `, "check the brackets, and put single quotes round an expression that starts with one or with a symbol"},
	{`: .*: `, "give each name: value a line of its own, and put quotes round text that holds a colon"},
	{``, "check the indentation, colons and brackets here and on the line above"},
}

func (d *document) syntaxError(err error) {
	cause, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		fail(expr.Pos{File: d.file}, "%v", err)
	}
	mark := cause.Mark
	switch context := cause.ContextMsg; {
	case strings.Contains(cause.Message, "max depth"):
		fail(expr.Pos{File: d.file, Line: mark.Line, Column: mark.Column}, "lists nest deeper than the limit of %d", expr.MaxRank)
	case strings.Contains(context, "simple key") || strings.Contains(context, "quoted"):
		mark = cause.ContextMark // the scanner noticed only later
	case strings.Contains(context, "flow") && cause.ContextMark.Line > 0 && cause.ContextMark.Line < mark.Line && outsideBrackets().MatchString(d.line(mark.Line)):
		fail(d.openBracket(cause.ContextMark, mark.Line), "this bracket is still open on line %d; close it, and put commas between its items", mark.Line)
	case strings.Contains(cause.Message, "mapping values") && strings.Count(d.line(mark.Line), ":") == 1 && lacksColon().MatchString(d.line(mark.Line-1)):
		fail(expr.Pos{File: d.file, Line: mark.Line - 1, Column: 1}, "this line has no colon with a space after it; write name: value, or end a heading with a colon")
	}
	fail(expr.Pos{File: d.file, Line: mark.Line, Column: mark.Column}, "this is not valid YAML (%s); %s", cause.Message, firstHint(syntaxHints, d.line(mark.Line)))
}

var (
	lacksColon      = input.Pattern(`^\s*[^\s:#]([^:]|:\S)*$`)
	outsideBrackets = input.Pattern(`^\s*- |^[^\]}]*$`)
	openRow         = input.Pattern(`\[\s*[^\s\[\]#][^\[\]]*\n\s*\[`)
)

// openBracket returns the place of a row that is not closed before the next begins, or else that of the whole list.
func (d *document) openBracket(list yaml.Mark, end int) expr.Pos {
	for line := list.Line; line < end; line++ {
		if row := openRow().FindStringIndex(d.line(line) + "\n" + d.line(line+1)); row != nil {
			return expr.Pos{File: d.file, Line: line, Column: row[0] + 1}
		}
	}
	return expr.Pos{File: d.file, Line: list.Line, Column: list.Column}
}

// line returns the start of a line, or nothing if there is none of that number.
func (d *document) line(number int) string {
	if number < 1 || number > len(d.lineStarts) {
		return ""
	}
	start := d.lineStarts[number-1]
	line, _, _ := strings.Cut(string(d.source[start:min(start+1000, len(d.source))]), "\n")
	return line
}
