# A Boltzmann machine learns XOR from clamped and free correlations. Without a hidden unit it cannot.
name: Boltzmann learning
model: boltzmann
parameters:
  patterns: [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]
  hidden: 2
time: 300
