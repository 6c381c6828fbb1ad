package data

// A row is a line of a table that holds something.
type row struct {
	number int
	line   string
	cells  []cell
}

// filled returns the range of cells from the first to the last that is not empty.
func (r row) filled() (from, to int) {
	to = len(r.cells)
	for to > 0 && r.cells[to-1].text == "" {
		to--
	}
	for from < to && r.cells[from].text == "" {
		from++
	}
	return from, to
}

func (r row) content() []cell {
	from, to := r.filled()
	return r.cells[from:to]
}

func count(cells []cell, test func(cell) bool) (n int) {
	for _, c := range cells {
		if test(c) {
			n++
		}
	}
	return n
}
