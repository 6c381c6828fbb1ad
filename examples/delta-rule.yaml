# The delta rule: one logistic neuron learns to part two clouds of points.
name: The delta rule
model: feedforward              # without hidden layers
options: {output: logistic}
parameters:
  targets: arange(100) >= 50    # or load("targets.csv")
  inputs: normal(100, 2) + outer(targets, [3, 2])
time: 200
