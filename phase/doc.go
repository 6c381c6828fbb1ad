// Package phase studies the geometry of a system's state space.
//
// [Compile] turns a system into a [Flow], whose methods return a portrait of a plane, single runs,
// attractors with their basins, and Poincaré sections. [Bifurcations] follows equilibria and cycles along a parameter.
// All results are data; package figure draws them.
package phase
