# Backpropagation: a 2-8-1 network learns a wavy boundary, and is checked on rows that it never saw.
name: Backpropagation
model: feedforward
options: {activation: tanh, output: logistic}
parameters:
  inputs: 4*uniform(250, 2) - 2   # or load("inputs.csv")
  targets: inputs[:, 1] > sin(2.5*inputs[:, 0])
  hidden: 8                       # or a list, such as [8, 4]
  validation: 0.2
  eta: 10
time: 500
