// Package ode integrates a system in time.
//
// [Solve] makes one run and streams its rows, and [Collect] keeps them in memory. An
// [Ensemble] makes many runs on all cores. An [Integrator] is the compiled stepper under
// both, for analyses that advance, look and go on.
//
// A method is a table. One stepper for each family turns a table and a system into the
// graph of a whole step, with its error control, and the engine repeats that graph in native
// code. Go is asked only when a run reaches a switch in time, an event, a row or its end.
package ode
