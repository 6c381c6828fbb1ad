# Activations and Hebbian weights move together, and their joint energy falls.
name: Neurons that learn as they run
model: additive
options: {learning: hebb}
parameters:
  n: 20
  I: normal(n) / 2
  gain: 2
  eta: 1 / n    # the weights tend to eta * outer(y, y)
  tau_w: 10
initial:
  v: uniform(n) - 0.5
time: 60
