package lyapunov

// rounding is the fraction of a quantity below which a difference is put down to rounding.
const rounding = 1e-12

// levelTolerance is how far below the best level a search may stop, as a fraction of it.
const levelTolerance = 0.003

// smallestCell is the fraction of the region below which no box is split, and no step is taken.
const smallestCell = 1e-7
