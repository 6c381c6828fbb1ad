// Package data reads arrays from .npy files, text tables and pictures, and writes tables.
package data
