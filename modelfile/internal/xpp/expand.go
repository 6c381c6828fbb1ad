package xpp

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
)

var (
	includeLine   = input.Pattern(`^#include\s+"?([^"\s]+)"?$`)
	doneLine      = input.Pattern(`(?i)^(#done|d|don|done\b[^='(/]*)$`)
	arrayRange    = input.Pattern(`\[\s*(?:j\s*=)?\s*(-?\d+)\s*\.\.\.?\s*(-?\d+)\s*\]`)
	subscript     = input.Pattern(`\[[^\]]*\]?`)
	subscriptForm = input.Pattern(`^\[(?:(-?\d{1,9})|j(?:([-+*])(\d{1,9}))?)\]$`)
	tableLine     = input.Pattern(`(?i)^t\pL*\s+(` + namePattern + `)\s+`)
	integral      = input.Pattern(`(?i)\bint\s*[\[{]`)
	typeset       = strings.NewReplacer("−", "-", "\u00a0", " ", "’", "'", "′", "'", "\x1a", "", "\f", "")
)

// logicalLines joins continued lines, follows #include, drops comments and stops at done.
func (f *file) logicalLines(name, text string) (lines []line) {
	var joined strings.Builder
	start, inComment := 0, false
	for number, physical := range input.Lines(typeset.Replace(text) + "\n") {
		if start == 0 {
			start = number
		}
		physical, _, continued := strings.Cut(physical, `\`) // XPP drops what follows a backslash, wherever it stands
		if code := strings.TrimSpace(physical); inComment && strings.Contains(code, "=") && code[0] != '#' {
			f.warn(expr.Pos{File: name, Line: start, Column: 1}, `this comment has a \, so as in XPP it goes on to line %d`, number)
		}
		joined.WriteString(physical)
		if inComment = continued && (inComment || strings.ContainsAny(physical, `#"`)); continued {
			continue
		}
		l := line{text: joined.String(), pos: expr.Pos{File: name, Line: start, Column: 1}}.from(0)
		l.indented = l.pos.Column > 1
		joined.Reset()
		start = 0
		switch include := includeLine().FindStringSubmatch(l.text); {
		case include != nil:
			f.includes++
			if f.includes > maxIncludes {
				fail(l.pos, "more than %d files are included; does one include itself?", maxIncludes)
			}
			lines = append(lines, f.logicalLines(f.readText(include[1], l.pos))...)
		case doneLine().MatchString(l.text):
			return lines
		case l.text == "":
		case l.text[0] != '#' && l.text[0] != '"':
			f.spendCode(l.pos, len(l.text))
			lines = append(lines, l)
		}
	}
	return lines
}

// expandArrays writes out x[a..b] and the blocks between %[a..b] and %. Other lines that start with % are comments.
func (f *file) expandArrays(lines []line) (out []line) {
	for i := 0; i < len(lines); i++ {
		l, body := lines[i], lines[i:i+1]
		bounds := arrayRange().FindStringSubmatch(withoutComment(l).text)
		switch {
		case l.text[0] == '%' && (bounds == nil || l.from(1).text[0] != '['):
			continue
		case l.text[0] == '%':
			body = lines[i+1:]
			if end := slices.IndexFunc(body, func(l line) bool { return l.text[0] == '%' }); end >= 0 {
				body = body[:end]
			}
			i += len(body) + 1
		case bounds == nil:
			out = append(out, withIndex(l, 0))
			continue
		}
		from, _ := strconv.ParseFloat(bounds[1], 64)
		to, _ := strconv.ParseFloat(bounds[2], 64)
		count, step := math.Abs(to-from)+1, int(math.Copysign(1, to-from))
		if float64(len(out))+count*float64(max(len(body), 1)) > maxLines || math.Abs(from) > 1e9 {
			fail(l.pos, "the arrays expand past the limit of %d lines; write the model in YAML, where arrays stay arrays", maxLines)
		}
		for _, template := range body {
			f.spendCode(l.pos, int(count)*len(template.text))
		}
		for j := int(from); j != int(to)+step; j += step {
			for _, template := range body {
				if template.inArray = true; l.text[0] != '%' {
					template.step = step
				}
				out = append(out, withIndex(template, j))
			}
		}
	}
	return out
}

func withoutComment(l line) line {
	if at := strings.IndexAny(l.text[min(1, len(l.text)):], "#%"); at >= 0 && !tableLine().MatchString(l.text) {
		return l.upTo(at + 1)
	}
	return l
}

// withIndex replaces each subscript by its digits. That is all that XPP's arrays are.
func withIndex(l line, j int) line {
	code := withoutComment(l).text
	if !strings.Contains(code, "[") || integral().MatchString(code) {
		return l
	}
	l.text = subscript().ReplaceAllStringFunc(code, func(text string) string {
		if l.inArray && arrayRange().MatchString(text) {
			return strconv.Itoa(j)
		}
		form := subscriptForm().FindStringSubmatch(strings.ReplaceAll(text, " ", ""))
		if form == nil || form[1] == "" && !l.inArray {
			fail(l.pos, "cannot read the subscript %.40s; in a line with a range such as [1..9], write [j], [j+1], [j-1] or [j*2]", text)
		}
		n, _ := strconv.Atoi(form[3])
		switch {
		case form[1] != "":
			return form[1]
		case form[2] == "*":
			return strconv.Itoa(j * n)
		case form[2] == "-":
			return strconv.Itoa(j - n)
		}
		return strconv.Itoa(j + n)
	}) + l.text[len(code):]
	return l
}
