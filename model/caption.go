package model

import (
	"slices"
	"strings"
)

// keepsUnit lists the prefixes of a column's name under which it has the unit of what follows.
var keepsUnit = []string{"initial", "final", "min", "max", "mean", "std", "se"}

// Caption returns the user's label for the name of a column or an axis, or else the name. With
// the label "rate (Hz)" for r, the captions of "r[2]" and "max:r" are "rate[2] (Hz)" and "max:rate (Hz)".
func (s *System) Caption(name string) string {
	if label, ok := s.Labels[name]; ok {
		return label
	}
	if prefix, rest, ok := strings.Cut(name, ":"); ok && slices.Contains(keepsUnit, prefix) {
		return prefix + ":" + s.Caption(rest)
	}
	array, index, ok := strings.Cut(name, "[")
	label, labelled := s.Labels[array]
	if !ok || !labelled || strings.TrimLeft(index, "0123456789,") != "]" {
		return name
	}
	unit := strings.LastIndex(label, " (")
	if unit < 0 {
		unit = len(label)
	}
	return label[:unit] + "[" + index + label[unit:]
}

// Captions returns the [System.Caption] of each column of a table. Columns that would then be headed alike keep their names.
func (s *System) Captions(names []string) []string {
	captions, uses := make([]string, len(names)), map[string]int{}
	for i, name := range names {
		captions[i] = s.Caption(name)
		uses[captions[i]]++
	}
	for i, caption := range captions {
		if uses[caption] > 1 {
			captions[i] = names[i]
		}
	}
	return captions
}
