package modelfile

import (
	"maps"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// options holds the words under "options", and learns from a family which ones it takes.
type options struct {
	document *document
	given    []entry
	choices  map[string][]string
}

// word returns the option under key, which must be one of choices if any are listed, or "" if it is left out.
func word[T ~string](o *options, key string, choices ...T) T {
	o.choices[key] = nil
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
		if i := slices.IndexFunc(choices, func(c T) bool { return strings.EqualFold(string(c), string(chosen)) }); i >= 0 {
			chosen = choices[i]
		} else if len(choices) > 0 {
			fail(o.document.pos(e.value), "unknown %s %.60q; %s", key, chosen, expr.Suggest(string(chosen), o.choices[key]))
		}
	}
	return chosen
}

func (d *document) family(name entry, given *entry) model.Family {
	build := families[d.word(name)]
	if build == nil {
		fail(d.pos(name.value), "unknown model %.60q; a title goes under name, and model takes a built-in family: %s", d.word(name), expr.Suggest(d.word(name), slices.Collect(maps.Keys(families))))
	}
	o := &options{document: d, choices: map[string][]string{}}
	if given != nil {
		o.given = d.entries(given.value, given.key)
	}
	family := build(o)
	for _, e := range o.given {
		if _, known := o.choices[strings.ToLower(e.key)]; !known {
			fail(e.pos, "%s has no option %.60q (numbers go under parameters); %s", d.word(name), e.key, expr.Suggest(e.key, slices.Collect(maps.Keys(o.choices))))
		}
	}
	return family
}
