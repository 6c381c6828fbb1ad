# A perceptron learns AND. With --set targets=[-1,1,1,-1], which is XOR, its loss stays at 1/2.
name: A perceptron
model: feedforward
options: {loss: squared-hinge}  # mean(max(0, 1 - d*y)^2)/2, whose flow is continuous
parameters:
  inputs: [[0, 0], [0, 1], [1, 0], [1, 1]]
  targets: [-1, -1, -1, 1]
time: 200
