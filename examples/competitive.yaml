# Competitive learning: each unit moves to the inputs that it wins, and ends at the centre of a cluster.
name: Competitive learning
model: competitive
parameters:
  middles: [[0, 0], [4, 1], [1, 4]]
  inputs: middles[mod(arange(150), 3)] + 0.6*normal(150, 2)
  units: [[1, 1], [2, 1], [1, 2]]   # or just their number
time: 20
