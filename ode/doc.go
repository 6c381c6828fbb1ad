// Package ode integrates a system in time.
package ode
