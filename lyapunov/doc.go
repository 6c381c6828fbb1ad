// Package lyapunov studies stability: the energy along a run, Lyapunov's direct method, and exponents.
package lyapunov
