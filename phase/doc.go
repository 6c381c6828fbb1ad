// Package phase studies the geometry of a system's state space.
package phase
