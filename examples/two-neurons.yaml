# Hopfield's two neurons: a saddle between two memories at v = ±0.572873.
name: Hopfield's two neurons
model: hopfield
options: {activation: arctan}
parameters:
  W: [[0, 1], [1, 0]]
  gain: 1.4   # below 1 only the origin is left
initial:
  v: [0.9, -0.7]
region: {v: [-1, 1]}
time: 30
