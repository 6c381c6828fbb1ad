// Package ode integrates a system in time.
//
// [Solve] makes one run and streams its rows, and [Collect] keeps them in memory. An
// [Ensemble] makes many runs on all cores. An [Integrator] is the compiled stepper under
// both, for analyses that advance, look and go on.
//
// This package checks the settings, reports on runs and words their failures. The work is done
// below it, where each package uses only those before it:
//
//	internal/graph     arithmetic on whole states, as graphs
//	internal/method    Runge-Kutta and Rosenbrock tables, and their linear algebra
//	internal/inspect   what the equations contain: switches, jumps, bumps, floors and delays
//	internal/kernel    a system and a method, as kernels for native code
//	internal/drive     lanes that run the kernels
//	internal/shadow    the global error of a run, from a second one
package ode
