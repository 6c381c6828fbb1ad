package chunks

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
)

// Format is the version of the manifest and of the chunk files. It rises only when they change meaning.
const Format = 1

// manifest is what a store says of itself. It holds no time, path or host, so
// that the same work gives the same bytes wherever it is done.
type manifest struct {
	Format int    `json:"format"`
	Dynsim string `json:"dynsim"`
	Rows   int    `json:"rows"`
	Width  int    `json:"width"`
	Study  any    `json:"study"`
}

func encodeManifest(w Work, study any) ([]byte, error) {
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(manifest{Format, version(), w.Rows, w.Width, study})
	return content.Bytes(), err
}

// identify returns the name of a study, with which its chunks' names begin.
func identify(manifest []byte) string {
	sum := sha256.Sum256(manifest)
	return fmt.Sprintf("%x", sum[:8])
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

// difference words the first way in which a stored manifest differs from ours.
func difference(stored, ours []byte) string {
	var was, is map[string]any
	if decodeJSON(stored, &was) != nil || decodeJSON(ours, &is) != nil {
		return "its manifest cannot be read"
	}
	for _, key := range []string{"format", "study", "dynsim", "rows", "width"} {
		if text := firstDifference(key, was[key], is[key]); text != "" {
			return text
		}
	}
	return "its manifest has been edited"
}

func decodeJSON(content []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	return decoder.Decode(into)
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
