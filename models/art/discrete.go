package art

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Learner is the discrete algorithm: ART-1, Fuzzy ART and ARTMAP, one pattern at a time.
//
// Nodes are ranked by their choice |min(I, T)| / (Beta + |T|), the lowest index first among
// equals. The first whose match |min(I, T)| / |I| reaches the vigilance resonates, and each
// one passed over is a reset. A blank node has a template of ones and competes like any other.
//
// Patterns must be coded already, of one length, and in [0, 1]. Any other gets the category -1
// and is not learned; see [Learner.Err]. Set the fields before the first pattern, and only read
// them afterwards. Goroutines may call Classify at once, but not while one of them learns.
type Learner struct {
	Vigilance float64 // 0 means 0.75, and 0 in ARTMAP; see [NoVigilance]
	Beta      float64 // 0 means 1/n, for n inputs
	Rate      float64 // the share of the way that a template moves; 0 means 1, which is fast learning
	Epsilon   float64 // how far match tracking lifts the vigilance past a wrong match; 0 means 1e-6
	Nodes     int     // 0 means no limit

	// Templates holds those of the committed nodes, which learning changes in place. In ARTMAP each has one of the Labels.
	Templates [][]float64
	Labels    []float64

	sizes   []float64  // of the templates, as far as learning has seen them
	latest  comparison // reused by learning
	margins *margins   // kept up to date unless nil
	err     error
}

const (
	defaultVigilance, defaultEpsilon = 0.75, 1e-6
	// NoVigilance lets every match pass, as a vigilance of 0 does in a model file.
	NoVigilance = 1e-300
)

// A Response is what a network makes of one pattern.
type Response struct {
	// Category is the node that resonated, or -1 if none did.
	Category int
	Resets   int
}

// Err describes the first pattern that could not be learned, or is nil.
func (l *Learner) Err() error { return l.err }

func (l *Learner) check(pattern []float64) error {
	if len(l.Templates) > 0 && len(pattern) != len(l.Templates[0]) {
		return fmt.Errorf("a pattern has %d values, but the templates have %d; code all patterns alike", len(pattern), len(l.Templates[0]))
	}
	for i, x := range pattern {
		if !(x >= 0 && x <= 1) {
			return fmt.Errorf("value %d of a pattern is %g, but ART takes values in [0, 1]; scale the features first", i, x)
		}
	}
	return nil
}

// accept compares a pattern that is to be learned with the templates, if it is fit for that.
func (l *Learner) accept(pattern []float64, labelled bool) bool {
	err := l.check(pattern)
	if labelled && len(l.Labels) != len(l.Templates) || !labelled && len(l.Labels) > 0 {
		err = errors.New("either each of the Templates has one of the Labels, or none has; use only Learn, or only LearnLabel")
	}
	if err != nil {
		l.err = cmp.Or(l.err, err)
		return false
	}
	for _, template := range l.Templates[len(l.sizes):] {
		l.sizes = append(l.sizes, overlap(template, template))
	}
	l.compare(&l.latest, pattern)
	return true
}

// Learn presents a pattern, and moves the template of its category towards it.
func (l *Learner) Learn(pattern []float64) Response {
	if !l.accept(pattern, false) {
		return Response{Category: -1}
	}
	response := l.search(&l.latest, cmp.Or(l.Vigilance, defaultVigilance))
	l.update(response.Category, pattern)
	return response
}

// LearnLabel is [Learner.Learn] for ARTMAP. A node with another label lifts the vigilance
// just past its match, and the search goes on, unless that is past 1.
func (l *Learner) LearnLabel(pattern []float64, label float64) Response {
	if !l.accept(pattern, true) {
		return Response{Category: -1}
	}
	response := l.search(&l.latest, l.Vigilance)
	for j := response.Category; j >= 0 && j < len(l.Labels) && l.Labels[j] != label; j = response.Category {
		vigilance := l.latest.overlaps[j]/l.latest.size + max(cmp.Or(l.Epsilon, defaultEpsilon), 10*rounding)
		if vigilance > 1+rounding {
			return Response{-1, response.Resets + 1}
		}
		response = l.search(&l.latest, vigilance)
	}
	if response.Category == len(l.Templates) {
		l.Labels = append(l.Labels, label)
	}
	l.update(response.Category, pattern)
	return response
}

// Classify presents a pattern and learns nothing. One that would commit a new node has category -1.
func (l *Learner) Classify(pattern []float64) Response {
	if l.check(pattern) != nil {
		return Response{Category: -1}
	}
	vigilance, nodes := l.Vigilance, len(l.Templates)+1
	if l.Labels == nil {
		vigilance = cmp.Or(vigilance, defaultVigilance)
	}
	c := comparison{overlaps: make([]float64, 0, nodes), choices: make([]float64, 0, nodes)}
	l.compare(&c, pattern)
	response := l.search(&c, vigilance)
	if response.Category == len(l.Templates) {
		response.Category = -1
	}
	return response
}

func (l *Learner) compare(c *comparison, pattern []float64) {
	n := float64(len(pattern))
	beta := cmp.Or(l.Beta, 1/n)
	c.size, c.overlaps, c.choices = overlap(pattern, pattern), c.overlaps[:0], c.choices[:0]
	for j, template := range l.Templates {
		common := overlap(pattern, template)
		c.overlaps, c.choices = append(c.overlaps, common), append(c.choices, common/(beta+l.sizeOf(j)))
	}
	if l.Nodes == 0 || len(l.Templates) < l.Nodes {
		c.overlaps, c.choices = append(c.overlaps, c.size), append(c.choices, c.size/(beta+n))
	}
}

func (l *Learner) sizeOf(node int) float64 {
	if node < len(l.sizes) {
		return l.sizes[node]
	}
	return overlap(l.Templates[node], l.Templates[node])
}

// search needs no sorting: the winner is the best node that passes, and the resets are those that rank above it.
func (l *Learner) search(c *comparison, vigilance float64) Response {
	if c.size == 0 {
		return Response{Category: -1}
	}
	winner, best, needed := -1, math.Inf(-1), c.size*(vigilance-rounding)
	for j, choice := range c.choices {
		if choice > best*(1+rounding) && c.overlaps[j] >= needed {
			winner, best = j, choice
		}
	}
	if l.margins != nil {
		l.margins.note(c, winner, needed)
	}
	if winner < 0 {
		return Response{-1, max(l.Nodes, len(c.choices))}
	}
	resets := 0
	for j, choice := range c.choices {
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

// rounding is the relative difference below which two choices tie, or a match equals the vigilance.
const rounding = 1e-13

// A comparison holds a pattern's size, and its overlap and choice for each committed node and then a blank one if any is left.
type comparison struct {
	size              float64
	overlaps, choices []float64
}

// margins are the smallest differences in a run, which the equations must be able to resolve.
type margins struct {
	choice    float64 // between a winner and a node that it does not tie with, for each step in their index
	shortfall float64 // of a node that is reset, in summed activity
	size      float64 // of the faintest pattern
}

// note takes in a search that wanted some overlap, and ended at a winner or at -1.
func (m *margins) note(c *comparison, winner int, needed float64) {
	best := 0.0
	m.size = min(m.size, c.size)
	if winner >= 0 {
		best = c.choices[winner]
	}
	for j, choice := range c.choices {
		if lead := math.Abs(choice - best); winner >= 0 && lead > best*rounding {
			m.choice = min(m.choice, lead/math.Abs(float64(j-winner)))
		}
		if choice*(1+rounding) >= best && c.overlaps[j] < needed {
			m.shortfall = min(m.shortfall, needed-c.overlaps[j])
		}
	}
}
