package family

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
	"github.com/dynsim/dynsim/model"
)

// Build builds the spec of a typed constructor, and words any error for the caller who filled that in.
func Build(constructor any, spec model.Spec) (*model.System, error) {
	system, err := spec.Build()
	if fault, ok := errors.AsType[*expr.Error](err); ok {
		fault.Message = fmt.Sprintf("%T: %s", constructor, inGo(fault.Message, reflect.TypeOf(constructor)))
	}
	return system, err
}

// The phrases by which the families' messages refer to a model file.
var (
	fileExample = input.Pattern(`, as in \w+: load\(.*?\)`)
	fileModel   = input.Pattern(`model: (additive|art)\b`)
	fileKey     = input.Pattern(`\b(?:option|parameter) (\w+)(?:: (\w+))?|^(\w+)`)
)

// inGo replaces the name that starts a message, and those that it calls an option or a parameter, by the constructor's fields.
func inGo(message string, constructor reflect.Type) string {
	message = fileModel().ReplaceAllString(fileExample().ReplaceAllString(message, ""), "$1.Network")
	return fileKey().ReplaceAllStringFunc(message, func(phrase string) string {
		parts := fileKey().FindStringSubmatch(phrase)
		key, value, leading := parts[1], parts[2], parts[3]
		field, found := constructor.FieldByNameFunc(func(name string) bool {
			return strings.EqualFold(name, strings.ReplaceAll(leading+key, "_", ""))
		})
		switch {
		case !found:
			return phrase
		case leading != "":
			return field.Name
		case value != "":
			return fmt.Sprintf("field %s: %q", field.Name, value)
		}
		return "field " + field.Name
	})
}

// Given makes definitions of names and values in turn, which are the fields of a typed constructor.
// It leaves out zeros and empty values, so that they take their defaults. A list of one stands for one number.
func Given(pairs ...any) (defs []model.Def) {
	for pair := range slices.Chunk(pairs, 2) {
		if value := given(pair[1]); !value.IsZero() {
			defs = append(defs, model.Define(pair[0].(string), value))
		}
	}
	return defs
}

func given(field any) model.Value {
	switch x := field.(type) {
	case int:
		return Until(float64(x))
	case float64:
		return Until(x)
	case string:
		return model.Of(x)
	case []float64:
		if len(x) == 1 {
			return model.Of(x[0])
		} else if len(x) > 1 {
			return model.Of(x)
		}
	case *mat.Dense:
		if x != nil && !x.IsEmpty() {
			return model.Of(x)
		}
	}
	return model.Value{}
}

// Until returns the time of a run that ends at end, or no time for 0.
func Until(end float64) model.Value {
	if end == 0 {
		return model.Value{}
	}
	return model.Of(end)
}
