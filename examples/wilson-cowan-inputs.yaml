# Two populations rest, oscillate or are bistable, depending on their inputs.
# Try `dynsim bifurcations --vary P=-8:8 --vary Q=-12:0`.
name: Wilson-Cowan in the plane of its inputs
parameters: {P: 0, Q: -6}
equations:
  dE/dt: -E + sigmoid(10*E - 10*I + P)
  dI/dt: -I + sigmoid(10*E + 2*I + Q)
initial: {E: 0.1, I: 0.05}
region: {E: [0, 1], I: [0, 1]}
time: 50
