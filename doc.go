// Package dynsim is the way into a simulator of continuous-time neural networks. It holds no code: a
// study describes a system, hands it to a solver or an analysis, and gets numbers back.
//
// # Describing a system
//
// A model.System comes from equations (model.Spec), from a Go function (model.FuncSpec), from a
// YAML or XPP file (modelfile.Read), or from a named family such as additive.Network and
// hopfield.Network. It never changes, so goroutines may share it. model.System.With gives one with
// other parameters, and after model.System.Free it does so without compiling again.
//
// # Running it
//
// ode.Solve makes one run, and ode.Collect keeps its rows. sweep.Run makes many on all cores, and
// measures each.
//
// # Analysing it
//
// equilibrium.Find lists the equilibria, and proves the list complete where it can.
// lyapunov.GlobalStability, lyapunov.AttractionOf and lyapunov.Analyze prove stability, and
// lyapunov.Exponents measures chaos. phase.Compile leads to portraits, attractors and basins, and
// phase.Bifurcations to diagrams. Package figure draws any of these results.
//
// An error in what was asked is an *expr.Error, whose message gives the cause and a remedy. The
// page docs/go.md of the manual works through a study.
package dynsim
