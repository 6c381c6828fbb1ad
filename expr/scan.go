package expr

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	numberToken
	nameToken
	stringToken
	symbolToken
)

type token struct {
	kind tokenKind
	text string
	pos  Pos
}

var (
	numberPattern = regexp.MustCompile(`^(?:\d+\.?\d*|\.\d+)(?:[eE][-+−]?\d+)?`)
	// typeset maps the signs of a printed formula to the typed ones.
	typeset = strings.NewReplacer("−", "-", "–", "-", "×", "*", "·", "*", "⋅", "*", "≤", "<=", "≥", ">=", "≠", "!=", "**", "^")
)

// IsName reports whether text can be used as a name in an expression.
func IsName(text string) bool {
	kind, length := firstToken(text)
	return kind == nameToken && length == len(text) && text != "and" && text != "or" && text != "not" && text != "None"
}

// inName admits letters of any script with their accents, digits, subscripts and underscores.
func inName(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || '₀' <= r && r <= '₉'
}

// firstToken returns the kind and the length of the token that text starts with.
func firstToken(text string) (tokenKind, int) {
	first, size := utf8.DecodeRuneInString(text)
	switch {
	case text == "":
		return endToken, 0
	case first == '_' || unicode.IsLetter(first):
		return nameToken, len(text) - len(strings.TrimLeftFunc(text, inName))
	case first == '.' || unicode.IsDigit(first):
		if number := numberPattern.FindString(text); number != "" {
			return numberToken, len(number)
		}
	case first == '"' || first == '\'':
		if inside := strings.IndexRune(text[1:], first); inside >= 0 {
			return stringToken, inside + 2
		}
	case slices.Contains([]string{"**", "<=", ">=", "==", "!="}, text[:min(2, len(text))]):
		return symbolToken, 2
	}
	return symbolToken, size
}

// A scanner cuts text into tokens.
type scanner struct {
	rest string
	pos  Pos
}

func (s *scanner) next() token {
	s.skip(len(s.rest) - len(strings.TrimLeftFunc(s.rest, unicode.IsSpace)))
	kind, length := firstToken(s.rest)
	found := token{kind, s.rest[:length], s.pos}
	s.skip(length)
	if kind == numberToken || kind == symbolToken {
		found.text = typeset.Replace(found.text)
	}
	return found
}

func (s *scanner) skip(bytes int) {
	if passed := s.rest[:bytes]; s.pos.Line > 0 {
		if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
			s.pos.Line, s.pos.Column, passed = s.pos.Line+strings.Count(passed, "\n"), 1, passed[last+1:]
		}
		s.pos.Column += utf8.RuneCountInString(passed)
	}
	s.rest = s.rest[bytes:]
}
