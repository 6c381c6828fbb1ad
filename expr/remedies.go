package expr

import "strings"

// remedies say what to write in place of a token that the parser did not expect.
var remedies = spread(map[string]string{
	"=":       "write == to compare, >= or <= for a bound, and a formula without its left side",
	"&":       "write and",
	"|":       "write or, or abs(x)",
	"!":       "write not",
	"%":       "write mod(a, b), or start a comment with #",
	"/":       "divide with one /, or start a comment with #",
	"#":       "put a space before a comment",
	"? if":    "write if(condition, a, b)",
	"² ³":     "write a power with ^",
	"√":       "write sqrt(x)",
	"÷":       "write /",
	",":       "write decimals with a point, lists in [ ], and no comma at the end of a line",
	";":       "remove it; a matrix is written [[1, 2], [3, 4]]",
	":":       "a range is written [from, to]",
	"'":       "define a derivative as a key under equations",
	`"`:       "close the quotes",
	"“ ” ‘ ’": `write plain quotes, "`,
	`{ } \`:   "write a plain formula with round brackets, such as (a + b)/c",
	") ]":     "check that the brackets pair up, and that nothing is missing before this one",
})

// foreignValues say what to write in place of a name from print or from another language.
var foreignValues = spread(map[string]string{
	"e":                     "write exp(x) for e^x, or define e under parameters",
	"true True false False": "write 1 for true and 0 for false",
	"nan NaN inf Inf":       "values must be finite numbers",
	"dt":                    "a rate is written without dt; to use one in another equation, give its formula a name",
})

// foreignFunctions do the same for functions.
var foreignFunctions = spread(map[string]string{
	"ln":                       "write log(x)",
	"pow power":                "write a^b",
	"heav heaviside Heaviside": "write step(x)",
	"logistic expit":           "write sigmoid(x)",
	"dot matmul":               "write a @ b",
	"where ifelse":             "write if(condition, a, b)",
	"rand randn ran noise":     "write uniform(n) or normal(n) for n numbers drawn once, and give noise under the key noise",
	"array":                    "write the list alone, as in [1, 2]",
})

// spread gives each of the words in a key an entry of its own.
func spread(grouped map[string]string) map[string]string {
	single := map[string]string{}
	for words, value := range grouped {
		for word := range strings.FieldsSeq(words) {
			single[word] = value
		}
	}
	return single
}

// unexpected refuses the current token.
func (p *parser) unexpected(wanted string) {
	t, remedy := p.token, remedies[p.token.text]
	switch last := p.last; {
	case t.kind == endToken:
		failAt(t.pos, "the expression ends where %s should follow; complete it, and check that its brackets pair up", wanted)
	case last.text == "if":
		remedy = remedies["if"]
	case remedy != "":
	case t.kind == symbolToken && t.text != "(":
		remedy = "remove it, or add what is missing before it"
	case last.kind == nameToken && builtins[last.text] != nil:
		remedy = "to call a function, write " + last.text + "(...)"
	case last.kind == numberToken && t.kind == numberToken:
		remedy = "write a list as [1, 2], and a number without spaces"
	case last.kind == numberToken && t.kind == nameToken:
		remedy = "to multiply, write *, and leave units out"
	default:
		remedy = "to multiply, write *"
	}
	failAt(t.pos, "found %.40q where %s should be; %s", t.text, wanted, remedy)
}

// dotRemedy explains a point after a name, such as np.exp, w.csv or a .* b.
func dotRemedy(before, after token) string {
	switch {
	case after.kind == symbolToken:
		return "leave it out, as arithmetic is elementwise already"
	case builtins[after.text] != nil || after.text == "pi" || before.text == "np" || before.text == "math":
		return "write " + after.text + " alone, with nothing before it"
	}
	return `names have no points, and a data file is read with load("name.csv")`
}
