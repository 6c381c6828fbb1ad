package main

import (
	"encoding/json"
	"io"
	"reflect"
	"slices"
	"strconv"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// An object is a JSON object whose keys keep their order.
type object []field

type field struct {
	key   string
	value any
}

func (o *object) set(key string, value any) {
	if i := slices.IndexFunc(*o, func(f field) bool { return f.key == key }); i >= 0 {
		(*o)[i].value = value
		return
	}
	*o = append(*o, field{key, value})
}

// ifKnown returns a value, or else what is encoded as null.
func ifKnown[T any](value T, known bool) any {
	if !known {
		return nil
	}
	return value
}

func printJSON(out io.Writer, o object) error {
	_, err := out.Write(append(appendJSON(nil, o), '\n'))
	return err
}

// appendJSON encodes an object, an expr.Array, a complex number as [re, im],
// a slice of any of these, or what encoding/json takes. A number that is not
// finite becomes null, and a nil slice an empty list.
func appendJSON(out []byte, value any) []byte {
	switch v := value.(type) {
	case float64:
		if !finite.Is(v) {
			return append(out, "null"...)
		}
		return strconv.AppendFloat(out, v, 'g', -1, 64)
	case complex128:
		return appendJSON(out, []float64{real(v), imag(v)})
	case expr.Array:
		return appendJSON(out, v.Nested())
	case object:
		return appendEach(out, "{}", len(v), func(out []byte, i int) []byte {
			return appendJSON(append(appendJSON(out, v[i].key), ": "...), v[i].value)
		})
	}
	if list := reflect.ValueOf(value); list.Kind() == reflect.Slice || list.Kind() == reflect.Array {
		return appendEach(out, "[]", list.Len(), func(out []byte, i int) []byte { return appendJSON(out, list.Index(i).Interface()) })
	}
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // a struct that may hold NaN must be reported as an object
	}
	return append(out, text...)
}

func appendEach(out []byte, brackets string, count int, item func(out []byte, i int) []byte) []byte {
	out = append(out, brackets[0])
	for i := range count {
		if i > 0 {
			out = append(out, ", "...)
		}
		out = item(out, i)
	}
	return append(out, brackets[1])
}
