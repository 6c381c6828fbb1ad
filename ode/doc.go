// Package ode integrates a system in time.
//
// [Solve] makes one run and streams its rows, and [Collect] keeps them in memory. An
// [Ensemble] makes many runs on all cores. An [Integrator] is the compiled stepper under
// both, for analyses that advance, look and go on.
//
// # How it works
//
// A plan turns a system and a method into kernels: graphs that the engine repeats in native
// code. The main one is a whole step with its error control. An Integrator runs the kernels on
// lanes, with one run in each. Go is asked only when a lane reaches a switch in time, an event,
// a row, a checkup or its end. So methods of plan build graphs, once, and methods of Integrator
// work on numbers. A file on one topic has both, in that order.
//
//	solve, trajectory, ensemble, integrator   the ways in
//	settings                                  defaults, and the choice of a method
//	plan, kernel, shorthand                   what is compiled, and how it is written down
//	driver, lane                              the loop that runs the kernels, and a run's place in it
//	step, interpolant                         the kernel of one step, and the path inside it
//	adaptive, tolerance, regrowth             the size of an adaptive step
//	stiffness, checkup                        changes of method, and runs that crawl
//	fixed, stride, noise                      fixed steps, singly and in bursts
//	check, check_inputs                       whether a fixed step is short enough
//	switches, jumps, margins, search          jumps in time and with the state, and bumps
//	crossings, events                         when an event fires, and what it does
//	observer, measure                         what a run reports
//	failure, undefined                        why a run cannot go on
//
// The methods themselves, with their linear algebra, are in internal/method.
package ode
