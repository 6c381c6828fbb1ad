package art

import "github.com/dynsim/dynsim/models/internal/family"

// A draft is a spec on its way to an ART model, and the sizes that are known by then.
type draft struct {
	family.Draft
	Family
	patterns, tests  int // rows
	features, inputs int // columns, before and after coding
}

// define adds a parameter that the user may not replace.
func (d *draft) define(name, text string) {
	d.Reserve(name)
	d.Default(name + ": " + text)
}
