package xpp

import (
	"fmt"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
	"github.com/dynsim/dynsim/model"
)

const maxTablePoints = 1 << 24

var formulaTable = input.Pattern(`^%\s*(\S+)\s+(\S+)\s+(\S+)\s+`)

// tableLine reads "name % count low high formula" or "name file".
func (f *file) tableLine(l line) {
	name := strings.Fields(l.text + " .")[0]
	if !wholeName().MatchString(name) || name == l.text {
		fail(l.pos, "write table NAME FILE, or table NAME %% COUNT LOW HIGH FORMULA")
	}
	s, rest := &symbol{role: table, name: name, pos: l.pos}, l.from(len(name))
	var numbers []float64
	var joined byte
	if m := formulaTable().FindStringSubmatch(rest.text); m != nil {
		for _, text := range m[1:] {
			numbers = append(numbers, finiteNumber(text, rest.pos))
		}
		s.formula = parse(withoutComment(rest.from(len(m[0]))))
	} else if rest.text[0] == '%' || rest.text[0] == '@' {
		fail(rest.pos, "write table NAME %% COUNT LOW HIGH FORMULA; tables of two variables are not supported")
	} else {
		numbers, joined = f.tableFile(strings.Trim(withoutComment(rest).text, `"`), rest.pos)
		if len(numbers) < 3 || float64(len(numbers)-3) < numbers[0] {
			fail(rest.pos, "%s ends early; it needs the count, the lowest and highest argument, and then the values, one to a line", rest.text)
		}
	}
	if count := numbers[0]; count < 2 || count > maxTablePoints || count != float64(int(count)) || numbers[1] >= numbers[2] {
		fail(rest.pos, "a table needs from 2 to %d points, and its lower end before its higher", maxTablePoints)
	}
	s.grid = grid{count: int(numbers[0]), low: numbers[1], high: numbers[2], joined: joined}
	if s.formula == nil {
		s.grid.values = numbers[3 : 3+s.grid.count]
	}
	f.define(s)
}

func (f *file) tableFile(name string, pos expr.Pos) (numbers []float64, joined byte) {
	path, text := f.readText(name, pos)
	if strings.HasPrefix(text, "i") || strings.HasPrefix(text, "s") {
		joined, text = text[0], text[1:]
	}
	for number, line := range input.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 0 {
			at := expr.Pos{File: path, Line: number, Column: 1}
			numbers = append(numbers, finiteNumber(fields[0], at))
			if len(fields) > 1 {
				f.warnOnce(at, "as in XPP, only the first number on each line of a table is read")
			}
		}
	}
	return numbers, joined
}

// valuesName names the vector of a table, which a special may need before the table's own line.
func (f *file) valuesName(s *symbol) string {
	if s.grid.name == "" {
		s.grid.name = f.fresh(s.name + "_values")
	}
	return s.grid.name
}

// tableValues returns the first count values of the table that n names.
func (f *file) tableValues(n *node, count int) string {
	s := f.named[n.key()]
	if s == nil || s.role != table || s.grid.count < count {
		fail(n.pos, "%.40s must name a table of at least %d values", n.text, count)
	}
	if s.grid.count > count {
		return fmt.Sprintf("%s[:%d]", f.valuesName(s), count)
	}
	return f.valuesName(s)
}

// translateTable defines the values, and a function that joins them, by default by straight lines, and carries
// the outer two on, as XPP does.
func (f *file) translateTable(s *symbol) {
	g := s.grid
	values := model.Def{Name: f.valuesName(s), Pos: s.pos, Value: model.Of(g.values)}
	if s.formula != nil {
		points := atom("linspace(%v, %v, %d)", g.low, g.high, g.count)
		p := f.print(s.formula, scope{lanes: points.text, replaced: map[string]phrase{"t": points}})
		values = def(values.Name, binary(p, "+", atom("zeros(%d)", g.count)).text, s.pos)
	}
	f.spec.Parameters = append(f.spec.Parameters, values)
	between := f.helper(&f.spec.Equations, "between(y, x, k)", "y[k] + (x - k)*(y[k + 1] - y[k])", s.pos)
	lookup := f.helper(&f.spec.Equations, "lookup(y, x)", between+"(y, x, clip(floor(x), 0, len(y) - 2))", s.pos)
	switch {
	case g.joined == 'i':
		lookup = f.helper(&f.spec.Equations, "steps(y, x)", "if(-1 < x < len(y) - 1, y[clip(floor(x), 0, len(y) - 1)], "+lookup+"(y, x))", s.pos)
	case g.joined == 's' && g.count > 3: // the cubic through the four nearest points, which the outer intervals lack
		cubic := f.helper(&f.spec.Equations, "cubic(y, s, k)",
			"s*(s - 1)*((s + 1)*y[k + 2] - (s - 2)*y[k - 1])/6 + (s + 1)*(s - 2)*((s - 1)*y[k] - s*y[k + 1])/2", s.pos)
		inner := "clip(floor(x), 1, len(y) - 3)"
		lookup = f.helper(&f.spec.Equations, "spline(y, x)", fmt.Sprintf("if(1 <= x < len(y) - 2, %s(y, x - %s, %[2]s), %s(y, x))", cubic, inner, lookup), s.pos)
	}
	body := fmt.Sprintf("%s(%s, (x - %v)/%v)", lookup, values.Name, g.low, (g.high-g.low)/float64(g.count-1))
	f.spec.Equations = append(f.spec.Equations, def(s.name+"(x)", strings.Replace(body, "- -", "+ ", 1), s.pos))
}
