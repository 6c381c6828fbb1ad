package xpp

import "github.com/dynsim/dynsim/expr"

type role int

const (
	parameter role = iota
	derived        // !name=
	state
	fixed
	auxiliary
	wiener
	function
	table
	special
)

// A symbol is something that the file names.
type symbol struct {
	role         role
	name         string // as the file spells it, and later as the model does
	key          string // the file's name in lower case
	pos          expr.Pos
	formula      *node // the value, rate or body
	start        *node // of a state, if given
	past         *node // of a state, for delays
	drift, noise *node // of a state whose formula is drift + noise*w
	isNoise      bool  // it is such a w
	arguments    []string
	index        int  // among the symbols that shift counts with it
	moving       bool // a parameter that an event sets, or one derived from such
	grid         grid
	uses         map[string]bool // see file.uses
}

func (s *symbol) isConstant() bool {
	return s.role == parameter || s.role == derived || s.role == wiener
}

// A global is an event.
type global struct {
	pos       expr.Pos
	sign      string
	condition *node
	targets   []*node
	values    []*node
}

// A grid is where a table has its values.
type grid struct {
	count     int
	low, high float64
	values    []float64 // from a file
	joined    byte      // the first letter of a file of steps (i) or cubic pieces (s), and otherwise 0
	name      string    // of the vector of values in the model
}

// An item is one name=value of a list that commas or spaces divide.
type item struct {
	name      string
	pos       expr.Pos
	value     line
	spaced    bool   // there is a space beside its =
	commented bool   // it follows a #, which does not stop XPP from reading it
	gap       string // the spaces, tabs and comma before it
}

// A start is an initial value, which may come before its equation.
type start struct {
	item
	formula *node // or nil, if the value is to be read as a number
	ownLine bool  // it is written x(0)=...
	ofArray bool  // it is written x[a..b](0)=...
}
