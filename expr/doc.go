// Package expr is dynsim's expression language and the graph behind it.
//
// [Parse] reads text, and a [Scope] resolves its names into a graph of [Node]
// values. A node is an immutable array of fixed [Shape]; arithmetic broadcasts
// as in NumPy. Everything else is derived from the graph: values by [Eval],
// derivatives by [Tangent], [Grad] and [Jacobian], many runs at once by
// [Batch], and one node for each element by [Scalarize].
//
// The node constructors fold constants, and panic with an [*Error] when shapes
// do not fit. [Catch] turns that panic into an error where the shapes come
// from a user.
//
// A program that only builds and runs models needs [Array], [Shape], [Error] and [Pos], and
// perhaps the constructors, to write a measure or an event as a graph. The functions that
// inspect and rewrite graphs are exported for dynsim's compiler, solver and proofs.
package expr
