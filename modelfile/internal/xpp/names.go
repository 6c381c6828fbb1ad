package xpp

import (
	"fmt"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
	"github.com/dynsim/dynsim/model"
)

var notInName = input.Pattern(`[^\pL\d_]+`)

// chooseNames keeps each name as its definition spells it, unless dynsim's language cannot.
func (f *file) chooseNames() {
	f.taken["t"], f.taken["pi"] = true, true
	var renamed []*symbol
	for _, s := range f.symbols {
		callable := s.role == function || s.role == table
		if s.role == auxiliary || !expr.IsName(s.name) || callable && expr.IsBuiltin(s.name) {
			renamed = append(renamed, s)
			continue
		}
		f.taken[s.key] = true
	}
	for _, s := range renamed {
		if s.role != auxiliary {
			s.name = f.fresh(strings.TrimRight(notInName().ReplaceAllString(s.name, "_"), "_") + "_")
		} else if !f.onlyShows(s) {
			if f.named[s.key] == nil && s.key != "t" && s.key != "pi" {
				f.named[s.key] = s
			}
			s.name = f.fresh(strings.TrimRight(notInName().ReplaceAllString(s.name, "_"), "_"))
		}
	}
	for _, s := range f.byRole[function] {
		for _, argument := range s.arguments {
			f.taken[strings.ToLower(argument)] = true
		}
	}
}

// onlyShows reports whether s is "aux x=x", for an x that is in the results anyway.
func (f *file) onlyShows(s *symbol) bool {
	shown := f.named[s.formula.key()]
	return s.role == auxiliary && s.formula.kind == nameNode && s.key == s.formula.key() &&
		shown != nil && (shown.role == fixed || shown.role == state)
}

// fresh returns an unused name like the wanted one.
func (f *file) fresh(wanted string) string {
	if !expr.IsName(wanted) {
		wanted = "_" + wanted
	}
	name := wanted
	if f.taken[strings.ToLower(name)] {
		name += "_"
	}
	for n := len(f.taken); f.taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprint(wanted, "_", n)
	}
	f.taken[strings.ToLower(name)] = true
	return name
}

// helper adds a definition to the list, once, and returns its name. heading is the name with any arguments.
func (f *file) helper(list *[]model.Def, heading, body string, pos expr.Pos) string {
	if f.helpers[body] == "" {
		wanted, _, _ := strings.Cut(heading, "(")
		f.helpers[body] = f.fresh(wanted)
		f.spend(pos, len(body))
		*list = append(*list, def(f.helpers[body]+heading[len(wanted):], body, pos))
	}
	return f.helpers[body]
}
