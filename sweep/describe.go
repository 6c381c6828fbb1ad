package sweep

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/modelfile"
	"github.com/dynsim/dynsim/sweep/chunks"
)

// Origin is what a manifest records of a system, so that its runs can be made again.
type Origin struct {
	// Model holds the lines of a model file, with the time and the solver's settings.
	Model []string `json:"model"`
	Seed  uint64   `json:"seed"`
	// Data describes each file that the model loads, by the name that it uses.
	Data map[string]digest `json:"data,omitempty"`
}

// A digest identifies an array, whatever format it was saved in.
type digest struct {
	Shape []int `json:"shape"`
	// SHA256 is that of the elements, row by row, as little-endian float64.
	SHA256 string `json:"sha256"`
}

func digestOf(a expr.Array) digest {
	const blockValues = 1 << 10 // so that a large array is not held twice
	hash := sha256.New()
	for block := range slices.Chunk(a.Data, blockValues) {
		_ = binary.Write(hash, binary.LittleEndian, block) // a hash takes all
	}
	return digest{append([]int{}, a.Shape...), fmt.Sprintf("%x", hash.Sum(nil))}
}

// OriginOf describes a system that was built from equations, with the data that it and some more expressions load.
func OriginOf(sys *model.System, expressions ...string) (Origin, error) {
	var text strings.Builder
	unlabelled := sys.Derive(func(d *model.System) { d.Labels = nil }) // no row depends on them
	if err := modelfile.Write(&text, unlabelled); err != nil {
		return Origin{}, err
	}
	o := Origin{Model: strings.Split(strings.TrimSpace(text.String()), "\n"), Seed: sys.Seed, Data: map[string]digest{}}
	if sys.Spec.Load == nil {
		return o, nil
	}
	spec := *sys.Spec // built once more, to see what it loads
	spec.Family, spec.Load = nil, func(name string) (expr.Array, error) {
		array, err := sys.Spec.Load(name)
		if _, known := o.Data[name]; !known {
			o.Data[name] = digestOf(array)
		}
		return array, err
	}
	watched, err := spec.Build()
	for i := 0; err == nil && i < len(expressions); i++ {
		_, err = watched.Expression(expressions[i])
	}
	return o, err
}

// description says all that the rows of a plan depend on.
type description struct {
	Origin
	Study
	StartsDigest *digest  `json:"starts,omitempty"`
	Columns      []string `json:"columns"`
}

// Open makes or reopens a store for the plan's rows, as [chunks.Open] does. The options may be nil.
func (p *Plan) Open(path string, options *chunks.Options) (*chunks.Store, error) {
	study, err := p.Describe()
	if err != nil {
		return nil, err
	}
	return chunks.Open(path, p.Work(), study, options)
}

// Describe returns the study as a manifest records it. It fails for a system that is a
// Go function, which only its author can describe to [chunks.Open].
func (p *Plan) Describe() (any, error) {
	var expressions []string
	for _, m := range p.study.Measures {
		if m.hasExpression(p.sys) {
			expressions = append(expressions, m.Of)
		}
	}
	origin, err := OriginOf(p.sys, expressions...)
	if err != nil {
		return nil, err
	}
	d := description{Origin: origin, Study: p.study, Columns: p.Columns()}
	if p.study.Starts != nil {
		starts := p.study.Starts.RawMatrix() // the plan's own copy, whose rows are contiguous
		d.StartsDigest = new(digestOf(expr.Array{Shape: expr.Shape{starts.Rows, starts.Cols}, Data: starts.Data}))
	}
	return d, nil
}
