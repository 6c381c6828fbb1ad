# Two competing species as a Cohen-Grossberg network: either wins. `dynsim lyapunov` checks the theorem.
name: Lotka-Volterra competition
model: cohen-grossberg   # x' = a(x) * (b(x) - c @ d(x))
parameters:
  r: [1, 0.9]
  c: [[1, 1.5], [1.5, 1]]
equations:
  a(u): u
  b(u): r
  d(u): u
  B(u): r*u   # an integral of b(u) d'(u), for the energy
initial:
  x: [0.1, 0.2]
region: {x: [0, 1.5]}
time: 40
