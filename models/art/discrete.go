package art

import (
	"cmp"
	"math"
	"slices"
)

// A Learner is the discrete algorithm: ART-1, Fuzzy ART and ARTMAP, one pattern at a time.
//
// Nodes are ranked by their choice |min(I, T)| / (Beta + |T|), the lowest index first among
// equals. The first whose match |min(I, T)| / |I| reaches the vigilance resonates, and each
// one passed over is a reset. A blank node has a template of ones and competes like any other.
//
// Patterns must be coded already, of one length, and in [0, 1]. Set the fields before the
// first pattern, and only read them afterwards.
type Learner struct {
	Vigilance float64
	Beta      float64 // 0 means 1/n, for n inputs
	Rate      float64 // the share of the way that a template moves; 0 means 1, which is fast learning
	Epsilon   float64 // how far match tracking lifts the vigilance past a wrong match; 0 means 1e-6
	Nodes     int     // 0 means no limit

	// Templates holds those of the committed nodes. In ARTMAP each has one of the Labels.
	Templates [][]float64
	Labels    []float64

	sizes, overlaps, choices []float64 // of the committed nodes, and then of a blank one if any is left
	margins                  *margins  // kept up to date unless nil
}

// A Response is what a network makes of one pattern.
type Response struct {
	// Category is the node that resonated, or -1 if none did.
	Category int
	Resets   int
}

// rounding is the relative difference below which two choices tie, or a match equals the vigilance.
const rounding = 1e-13

// Learn presents a pattern, and moves the template of its category towards it.
func (l *Learner) Learn(pattern []float64) Response {
	response := l.search(l.compare(pattern), l.Vigilance)
	l.update(response.Category, pattern)
	return response
}

// LearnLabel is [Learner.Learn] for ARTMAP. A node with another label lifts the vigilance
// just past its match, and the search goes on, unless that is past 1.
func (l *Learner) LearnLabel(pattern []float64, label float64) Response {
	size := l.compare(pattern)
	response := l.search(size, l.Vigilance)
	for j := response.Category; j >= 0 && j < len(l.Labels) && l.Labels[j] != label; j = response.Category {
		vigilance := l.overlaps[j]/size + max(cmp.Or(l.Epsilon, 1e-6), 10*rounding)
		if vigilance > 1+rounding {
			return Response{-1, response.Resets + 1}
		}
		response = l.search(size, vigilance)
	}
	if response.Category == len(l.Templates) {
		l.Labels = append(l.Labels, label)
	}
	l.update(response.Category, pattern)
	return response
}

// Classify presents a pattern and learns nothing. One that would commit a new node has category -1.
func (l *Learner) Classify(pattern []float64) Response {
	response := l.search(l.compare(pattern), l.Vigilance)
	if response.Category == len(l.Templates) {
		response.Category = -1
	}
	return response
}

// compare computes each node's overlap with a pattern and its choice, and returns the pattern's size.
func (l *Learner) compare(pattern []float64) (size float64) {
	for _, template := range l.Templates[len(l.sizes):] {
		l.sizes = append(l.sizes, overlap(template, template))
	}
	n := float64(len(pattern))
	beta := cmp.Or(l.Beta, 1/n)
	l.overlaps, l.choices = l.overlaps[:0], l.choices[:0]
	for j, template := range l.Templates {
		common := overlap(pattern, template)
		l.overlaps, l.choices = append(l.overlaps, common), append(l.choices, common/(beta+l.sizes[j]))
	}
	size = overlap(pattern, pattern)
	if l.Nodes == 0 || len(l.Templates) < l.Nodes {
		l.overlaps, l.choices = append(l.overlaps, size), append(l.choices, size/(beta+n))
	}
	return size
}

// search needs no sorting: the winner is the best node that passes, and the resets are those that rank above it.
func (l *Learner) search(size, vigilance float64) Response {
	if size == 0 {
		return Response{Category: -1}
	}
	winner, best, needed := -1, math.Inf(-1), size*(vigilance-rounding)
	for j, choice := range l.choices {
		if choice > best*(1+rounding) && l.overlaps[j] >= needed {
			winner, best = j, choice
		}
	}
	if l.margins != nil {
		l.margins.note(l, winner, size, needed)
	}
	if winner < 0 {
		return Response{-1, max(l.Nodes, len(l.choices))}
	}
	resets := 0
	for j, choice := range l.choices {
		if choice > best*(1+rounding) || j < winner && choice*(1+rounding) >= best {
			resets++
		}
	}
	return Response{winner, resets}
}

func (l *Learner) update(node int, pattern []float64) {
	if node < 0 {
		return
	}
	if node == len(l.Templates) {
		l.Templates, l.sizes = append(l.Templates, slices.Repeat([]float64{1}, len(pattern))), append(l.sizes, 0)
	}
	template, kept := l.Templates[node], 1-cmp.Or(l.Rate, 1)
	for i, t := range template {
		goal := min(t, pattern[i])
		template[i] = goal + kept*(t-goal)
	}
	l.sizes[node] = overlap(template, template)
}

// overlap returns the sum of min(a, b). Four sums keep the additions from waiting on each other.
func overlap(a, b []float64) float64 {
	if len(a) != len(b) {
		panic("art: a pattern and a template differ in length")
	}
	var s0, s1, s2, s3 float64
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += min(a[0], b[0])
		s1 += min(a[1], b[1])
		s2 += min(a[2], b[2])
		s3 += min(a[3], b[3])
	}
	for i, x := range a {
		s0 += min(x, b[i])
	}
	return (s0 + s1) + (s2 + s3)
}
