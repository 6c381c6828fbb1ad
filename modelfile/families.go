package modelfile

import (
	"maps"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/additive"
	"github.com/dynsim/dynsim/models/art"
	"github.com/dynsim/dynsim/models/cohengrossberg"
	"github.com/dynsim/dynsim/models/hopfield"
	"github.com/dynsim/dynsim/models/learning"
)

// families makes each built-in model from its options, one to a line, as in
//
//	"name": func(o *options) model.Family { return pkg.Family{Form: word(o, "form", pkg.Forms...)} },
var families = map[string]func(o *options) model.Family{
	"integrator":      func(*options) model.Family { return additive.Integrator{} },
	"leaky":           func(*options) model.Family { return additive.Leaky{} },
	"cohen-grossberg": func(*options) model.Family { return cohengrossberg.Family{} },
	"additive": func(o *options) model.Family {
		return additive.Family{
			Activation: word(o, "activation", additive.Activations...),
			Form:       word(o, "form", additive.Forms...),
			Learning:   word(o, "learning", additive.Learnings...),
		}
	},
	"art": func(o *options) model.Family {
		f := artFamily(o)
		f.F2 = word(o, "f2", art.Competitions...)
		return f
	},
	"artmap": func(o *options) model.Family {
		f := artFamily(o)
		f.Map = true
		return f
	},
	"hopfield": func(o *options) model.Family {
		return hopfield.Family{Activation: word(o, "activation", additive.Activations...), Storage: word(o, "storage", hopfield.Storages...)}
	},
	"feedforward": func(o *options) model.Family {
		return learning.Feedforward{
			Activation: word(o, "activation", learning.Activations...), Output: word(o, "output", learning.Outputs...),
			Scaling: word(o, "scaling", learning.Scalings...), Training: training(o),
		}
	},
	"rbf": func(o *options) model.Family {
		return learning.RBF{Placement: word(o, "placement", learning.Placements...), Training: training(o)}
	},
	"competitive": func(o *options) model.Family {
		return learning.Competitive{Update: word(o, "update", learning.Updates...)}
	},
	"kohonen": func(o *options) model.Family {
		return learning.Kohonen{Winner: word(o, "winner", learning.Winners...), Update: word(o, "update", learning.Updates...)}
	},
	"boltzmann": func(*options) model.Family { return learning.Boltzmann{} },
}

func training(o *options) learning.Training {
	return learning.Training{Loss: word(o, "loss", learning.Losses...), Rule: word(o, "rule", learning.Rules...), Update: word(o, "update", learning.Updates...)}
}

func artFamily(o *options) art.Family {
	return art.Family{
		Coding: word(o, "coding", art.Codings...), Scaling: word(o, "scaling", art.Scalings...),
		Algorithm: word(o, "algorithm", art.Algorithms...), Rest: word(o, "rest", art.Rests...),
	}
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
