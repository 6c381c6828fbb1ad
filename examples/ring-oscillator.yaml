# Three neurons that inhibit each other in a ring: asymmetric weights give a cycle.
name: A ring oscillator
model: additive
parameters:
  W: [[0, 0, -1], [-1, 0, 0], [0, -1, 0]]
  gain: 3     # the cycle is born at 2
initial:
  v: [0.1, 0, 0]
region: {v: [-1.2, 1.2]}
time: 40
