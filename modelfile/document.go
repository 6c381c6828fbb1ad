package modelfile

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
	"github.com/dynsim/dynsim/model"
)

// Limits on what aliases may repeat, in values and in bytes of text.
const (
	maxAliasValues = 1 << 20
	maxAliasBytes  = input.MaxModelBytes
)

// A document reads YAML nodes. Every scalar is taken as text, so that 010 is ten and "on" is a name.
// It reports a fault by panicking with an *expr.Error.
type document struct {
	file       string
	source     []rune
	lineStarts []int
	// What aliases have repeated so far.
	aliasValues, aliasBytes int
}

func fail(pos expr.Pos, format string, args ...any) { panic(expr.Errorf(pos, format, args...)) }

func (d *document) pos(n *yaml.Node) expr.Pos {
	return expr.Pos{File: d.file, Line: n.Line, Column: n.Column}
}

func isEmpty(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Style == 0 && (n.Value == "" || n.Value == "~" || n.Value == "null")
}

// resolve follows an alias and refuses a tag.
func (d *document) resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		d.charge(n.Alias, d.pos(n), 0)
		n = n.Alias
	}
	if n.Style&yaml.TaggedStyle != 0 {
		fail(d.pos(n), "YAML reads %.40s as a tag, which model files do not use; remove it, or write not for a negation", n.Tag)
	}
	return n
}

// charge counts all that an alias stands for, before any of it is copied.
func (d *document) charge(n *yaml.Node, pos expr.Pos, depth int) {
	d.aliasValues, d.aliasBytes = d.aliasValues+1, d.aliasBytes+len(n.Value)
	if d.aliasValues > maxAliasValues || d.aliasBytes > maxAliasBytes || depth > expr.MaxDepth {
		fail(pos, "aliases repeat more than the limit of %d values or %d MiB, or contain themselves; name the value under parameters", maxAliasValues, maxAliasBytes>>20)
	}
	if n.Kind == yaml.AliasNode {
		d.charge(n.Alias, pos, depth+1)
	}
	for _, child := range n.Content {
		d.charge(child, pos, depth+1)
	}
}

// An entry is one "key: value" of a mapping.
type entry struct {
	key   string
	pos   expr.Pos
	value *yaml.Node
}

// entries lists a mapping in order. An empty value is an empty mapping.
func (d *document) entries(n *yaml.Node, section string) []entry {
	n = d.resolve(n)
	if n.Kind != yaml.MappingNode && !isEmpty(n) {
		fail(d.pos(n), "%s must be lines of the form \"name: value\"; %s", section, mappingRemedy(section, n))
	}
	var entries []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		e := entry{strings.TrimSpace(d.text(pair[0], "a key")), d.pos(pair[0]), pair[1]}
		switch line, repeated := lines[e.key]; {
		case n.Style&yaml.FlowStyle != 0 && isEmpty(e.value) && strings.ContainsAny(e.key, ":="):
			fail(e.pos, "%.40q has no value; write name: value, with a space after the colon", e.key)
		case n.Style&yaml.FlowStyle != 0 && isEmpty(e.value) && e.value.Value == "":
			fail(e.pos, "%.40q has no value: within { }, a comma ends an entry; put quotes round an expression that holds a comma, and write decimals with a point", e.key)
		case repeated:
			fail(e.pos, "%.60s is already given on line %d; remove or merge one of them", e.key, line)
		case e.key == "<<":
			fail(e.pos, "merge keys (<<) are not supported; write the entries out")
		}
		lines[e.key], entries = e.pos.Line, append(entries, e)
	}
	return entries
}

// A field is a key that dynsim defines, with what reads its value into a T.
type field[T any] func(d *document, e entry, into *T)

// readFields reads a mapping whose keys are fixed, in any letter case.
func readFields[T any](d *document, n *yaml.Node, section string, fields map[string]field[T], into *T) {
	lines := map[string]int{}
	for _, e := range d.entries(n, section) {
		key := strings.ToLower(e.key)
		if fields[key] == nil {
			fail(e.pos, "unknown key %.60q in %s; %s", e.key, section, keyRemedy(key, slices.Collect(maps.Keys(fields))))
		}
		if line, repeated := lines[key]; repeated {
			fail(e.pos, "%s is already given on line %d; remove or merge one of them", key, line)
		}
		lines[key] = e.pos.Line
		fields[key](d, e, into)
	}
}

func (d *document) text(n *yaml.Node, role string) string {
	n = d.resolve(n)
	if n.Kind != yaml.ScalarNode {
		fail(d.pos(n), "%s must be one word or number, not a list or a mapping", role)
	}
	return n.Value
}

func (d *document) defs(e entry) []model.Def {
	var defs []model.Def
	for _, e := range d.entries(e.value, e.key) {
		defs = append(defs, model.Def{Name: e.key, Pos: e.pos, Value: d.value(e)})
	}
	return defs
}

// value reads an expression, or lists of them.
func (d *document) value(e entry) model.Value { return d.nested(e, e.value, 0) }

func (d *document) nested(e entry, n *yaml.Node, depth int) model.Value {
	n = d.resolve(n)
	switch {
	case n.Kind == yaml.MappingNode:
		fail(d.pos(n), "the value of %.60s must be a number, an expression or a list; %s", e.key, valueRemedy(e.key))
	case n.Kind == yaml.SequenceNode && len(n.Content) == 0, n.Kind == yaml.ScalarNode && strings.TrimSpace(n.Value) == "":
		fail(e.pos, "%.60s has an empty value; give it a number or an expression", e.key)
	case n.Kind == yaml.ScalarNode && notFinite().MatchString(n.Value):
		fail(d.pos(n), "%.60s is %s; give it a finite number", e.key, n.Value)
	case n.Kind == yaml.ScalarNode && depth > 0 && strings.ContainsAny(n.Value, " ;") && spacedNumbers().MatchString(n.Value):
		fail(d.pos(n), "%.40q in %.60s looks like several numbers; put commas between them, as in [[1, -2], [3, 4]], or spaces on both sides of a sign", n.Value, e.key)
	case n.Kind == yaml.ScalarNode:
		return d.expression(n)
	case depth == expr.MaxRank:
		fail(d.pos(n), "lists nest deeper than the limit of %d", expr.MaxRank)
	}
	list := model.Value{Pos: d.pos(n), Items: make([]model.Value, len(n.Content))}
	for i, item := range n.Content {
		if item.Style == 0 && n.Style&yaml.FlowStyle != 0 && strings.Count(item.Value, "(") > strings.Count(item.Value, ")") {
			fail(d.pos(item), "%.40q lacks a ): within [ ], a comma ends an item; put quotes round an expression that holds a comma", item.Value)
		}
		list.Items[i] = d.nested(e, item, depth+1)
	}
	return list
}

// expression gives a scalar as it stands in the file, line breaks and all, so that positions in it are exact.
func (d *document) expression(n *yaml.Node) model.Value {
	v := model.Value{Pos: d.pos(n), Text: strings.TrimSpace(n.Value)}
	if n.Style == 0 && !strings.ContainsAny(n.Value, " \n") || n.Line < 1 || n.Line > len(d.lineStarts) {
		return v
	}
	at := d.lineStarts[n.Line-1] + n.Column - 1
	switch block := n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0; {
	case block && n.Line < len(d.lineStarts):
		at = d.lineStarts[n.Line]
	case n.Style != 0:
		at++
	}
	start := -1
	for _, r := range v.Text {
		if unicode.IsSpace(r) {
			continue
		}
		for at < len(d.source) && unicode.IsSpace(d.source[at]) {
			at++
		}
		if at >= len(d.source) || d.source[at] != r {
			return v // it has an escape or an anchor
		}
		at++
		if start < 0 {
			start = at - 1
		}
	}
	line, _ := slices.BinarySearch(d.lineStarts, start+1)
	return model.Value{Pos: expr.Pos{File: d.file, Line: line, Column: start - d.lineStarts[line-1] + 1}, Text: string(d.source[start:at])}
}

func (d *document) word(e entry) string {
	return strings.ToLower(strings.TrimSpace(d.text(e.value, e.key)))
}
