# The mean field of a Boltzmann machine: below T = 1, the top eigenvalue of W, the units take sides.
name: Mean-field Boltzmann machine
parameters:
  W: [[0, 1], [1, 0]]
  b: [0, 0]
  T: 0.7
equations:
  plogp(p): p*log(p)
  F(m): -m @ W @ m/2 - b @ m + T*sum(plogp((1 + m)/2) + plogp((1 - m)/2))
  dm/dt: -m + tanh((W @ m + b)/T)
initial:
  m: [0.8, -0.7]
energy: F(m)   # the free energy
region: {m: [-0.99, 0.99]}
time: 30
plots:
  free-energy:
    axes: [first unit, second unit]
    contours: F
    paths: {m: m}
