# A neuron that excites itself is a latch: above a gain of 4 it holds the last pulse that it was given.
name: A latch
parameters:
  gain: 10
  input: pulse(5, 2) - pulse(15, 2)   # set, then reset
equations:
  dy/dt: -y + sigmoid(gain*(y - 1/2 + input))
time: 25
plots:
  memory:
    axes: [t, ""]
    paths: {output: [t, y], input: [t, input]}
