package family

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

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
