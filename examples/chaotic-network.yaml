# Three neurons with asymmetric weights are chaotic. Try `dynsim phase` and `dynsim attractors`.
name: A chaotic network of three neurons
model: additive
parameters:
  W: [[-1.4, 1.2, -7], [1.1, 0, 2.8], [0.8, -2, 4]]
initial:
  v: [0.1, 0.1, 0.1]
time: 500
