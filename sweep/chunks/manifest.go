package chunks

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
)

// format is the version of the manifest and of the chunk files. It rises only when they change meaning.
const format = 1

// manifest is what a store says of itself. It holds no time or host, so that the same
// work gives the same bytes wherever it is done.
type manifest struct {
	Dynsim string `json:"dynsim"`
	identity
	Source any `json:"source,omitempty"`
}

// identity is the part of a manifest that tells one piece of work from another.
type identity struct {
	Format int `json:"format"`
	Rows   int `json:"rows"`
	Width  int `json:"width"`
	Study  any `json:"study"`
}

func encode(value any) ([]byte, error) {
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return content.Bytes(), err
}

func decode(content []byte) (m manifest, err error) {
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	err = decoder.Decode(&m)
	return m, err
}

// id returns the name with which the chunks' names begin, so that none is taken for another study's.
func (m manifest) id() string {
	m.Source = nil
	content, _ := encode(m) // it came from JSON
	return fmt.Sprintf("%.8x", sha256.Sum256(content))
}

// version returns that of dynsim, as the program or as a library in it.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if strings.HasPrefix(reflect.TypeFor[Work]().PkgPath(), module.Path+"/") && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}

// difference words the first way in which a stored identity differs from ours, or is empty.
func (was identity) difference(is identity) string {
	return cmp.Or(firstDifference("format", was.Format, is.Format), firstDifference("study", was.Study, is.Study),
		firstDifference("rows", was.Rows, is.Rows), firstDifference("width", was.Width, is.Width))
}

func firstDifference(name string, was, is any) string {
	if reflect.DeepEqual(was, is) {
		return ""
	}
	if a, b, ok := both[map[string]any](was, is); ok {
		for _, key := range slices.Concat(slices.Sorted(maps.Keys(a)), slices.Sorted(maps.Keys(b))) {
			if text := firstDifference(key, a[key], b[key]); text != "" {
				return text
			}
		}
	}
	if a, b, ok := both[[]any](was, is); ok {
		a, b = append(a, nil), append(b, nil) // the shorter has nothing where the longer goes on
		for i := range min(len(a), len(b)) {
			if text := firstDifference(name, a[i], b[i]); text != "" {
				return text
			}
		}
	}
	return fmt.Sprintf("for %q it has %.70s where this one has %.70s", name, shown(was), shown(is))
}

func both[T any](a, b any) (T, T, bool) {
	x, ok := a.(T)
	y, also := b.(T)
	return x, y, ok && also
}

func shown(value any) string {
	if value == nil {
		return "nothing"
	}
	text, _ := json.Marshal(value) // it came from JSON
	return string(text)
}
