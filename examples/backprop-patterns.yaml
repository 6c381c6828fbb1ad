# The textbook's backpropagation on XOR: one pattern at a time, in Euler steps, with momentum.
name: XOR, pattern by pattern
model: feedforward
options: {update: pattern, rule: momentum}
parameters:
  inputs: [[0, 0], [0, 1], [1, 0], [1, 1]]
  targets: [0, 1, 1, 0]
  hidden: 4
  mass: 50       # the learning rate is dt^2/mass = 0.02
  friction: 5    # and the momentum 1 - friction*dt/mass = 0.9
solver: {method: euler, dt: 1}
time: 1000
