package ode_test

import (
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/modelfile"
	"github.com/dynsim/dynsim/ode"
)

func init() {
	ode.ReadModel = func(text string) (*model.System, error) {
		file, err := modelfile.Parse("model.yaml", []byte(text))
		if err != nil {
			return nil, err
		}
		return file.Spec.Build()
	}
}
