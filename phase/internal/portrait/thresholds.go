package portrait

// Thresholds returns the lines beyond which runs are reset, and those to which they go. reset returns the point to which
// one goes, and whether it is beyond a threshold at all.
func (w Window) Thresholds(reset func(at [2]float64) ([2]float64, bool)) (thresholds, resets []Line) {
	const size, across = 120, 1e-6 // lines of the mesh; a step that is longer than the error of a crossing, in widths
	side := func(at [2]float64) float64 {
		if _, beyond := reset(at); beyond {
			return 1
		}
		return -1
	}
	m := newMesh(w, size)
	grid := m.grid()
	grid.Apply(func(i, j int, _ float64) float64 { return side([2]float64{m.x[j], m.y[i]}) }, grid)
	thresholds = m.crossings(grid, side)
	for _, line := range thresholds {
		var image Line
		for _, p := range line {
			for _, step := range [][2]float64{{1, 0}, {-1, 0}, {0, 1}, {0, -1}} {
				if to, beyond := reset([2]float64{p[0] + across*step[0]*w.width(0), p[1] + across*step[1]*w.width(1)}); beyond {
					image = append(image, to)
					break
				}
			}
		}
		resets = append(resets, image)
	}
	return thresholds, resets
}
