package modelfile

import (
	"github.com/dynsim/dynsim/model"
)

// families makes each built-in model from its options, one to a line, as in
//
//	"name": func(o *options) model.Family { return pkg.Family{Form: word(o, "form", pkg.Forms...)} },
var families = map[string]func(o *options) model.Family{}
