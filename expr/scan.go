package expr

import (
	"regexp"
	"strings"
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

// namePattern matches a name: letters of any script, digits, subscripts and underscores.
const namePattern = `[\p{L}_][\p{L}\p{M}\p{Nd}₀-₉_]*`

var (
	wholeName = regexp.MustCompile(`^` + namePattern + `$`)
	// Its groups are in the order of the token kinds.
	tokenPattern = regexp.MustCompile(`^[\s\p{Zs}]*(?:((?:\d+\.?\d*|\.\d+)(?:[eE][-+−]?\d+)?)|(` + namePattern + `)|("[^"]*"|'[^']*')|(\*\*|[<>=!]=|[^\s\p{Zs}])|$)`)
	// typeset maps the signs of a printed formula to the typed ones.
	typeset = strings.NewReplacer("−", "-", "–", "-", "×", "*", "·", "*", "⋅", "*", "≤", "<=", "≥", ">=", "≠", "!=", "**", "^")
)

// IsName reports whether text can be used as a name in an expression.
func IsName(text string) bool {
	return wholeName.MatchString(text) && text != "and" && text != "or" && text != "not" && text != "None"
}

// A scanner cuts text into tokens.
type scanner struct {
	rest string
	pos  Pos
}

func (s *scanner) next() token {
	match := tokenPattern.FindStringSubmatchIndex(s.rest)
	found, start := token{}, match[1]
	for kind := numberToken; kind <= symbolToken; kind++ {
		if match[2*kind] >= 0 {
			found.kind, start = kind, match[2*kind]
		}
	}
	s.skip(start)
	found.text, found.pos = s.rest[:match[1]-start], s.pos
	s.skip(len(found.text))
	if found.kind != stringToken {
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
