# ARTMAP learns which points of a square lie inside a circle, and is tested on unseen ones.
name: The circle in the square
model: artmap
options: {coding: complement}
parameters:
  examples: 300  # try --set examples=1000
  radius: sqrt(0.5 / pi)  # the circle covers half of the square
  patterns: uniform(examples, 2)
  labels: sum((patterns - 0.5)^2, axis=1) < radius^2
  test: uniform(500, 2)
  test_labels: sum((test - 0.5)^2, axis=1) < radius^2
  beta: 0.001
