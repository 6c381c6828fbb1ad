package modelfile

import (
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
)

// options holds the words under "options", and learns from a family which ones it takes.
type options struct {
	document *document
	given    []entry
	choices  map[string][]string
}

// word returns the option under key, which must be one of choices, or "" if it is left out.
func word[T ~string](o *options, key string, choices ...T) T {
	for _, choice := range choices {
		o.choices[key] = append(o.choices[key], string(choice))
	}
	var chosen T
	for _, e := range o.given {
		if !strings.EqualFold(e.key, key) {
			continue
		}
		if chosen != "" {
			fail(e.pos, "%s is given twice; remove one", key)
		}
		chosen = T(o.document.word(e))
		if !slices.Contains(choices, chosen) {
			fail(o.document.pos(e.value), "unknown %s %.60q; %s", key, chosen, expr.Suggest(string(chosen), o.choices[key]))
		}
	}
	return chosen
}
