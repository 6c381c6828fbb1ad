# The shunting equations that textbook ART-1 is made of, side by side.
name: The parts of ART-1
parameters:
  tau: 0.1
  b: [0.5, 1]    # the bottom-up input of layer 2
  x: [1, 1, 0]   # the pattern that the instar learns
equations:
  # A unit saturates below 1, however strong its input.
  dunit/dt: -unit + 5*(1 - unit)
  # Layer 1 and the 2/3 rule: a template alone leaves a unit below 0, and with the input lifts it above.
  dalone/dt: (-alone + (1 - alone) - (alone + 1.5)) / tau
  dboth/dt: (-both + 2*(1 - both) - (both + 1.5)) / tau
  # Layer 2: feedback that is faster than linear leaves one winner.
  f: 10 * relu(layer2)^2
  dlayer2/dt: (-layer2 + (1 - layer2)*(f + b) - (layer2 + 1)*(sum(f) - f)) / tau
  # The orienting node, at vigilance 3/4 and a match of 1/2: above 0 it resets layer 2.
  dorienting/dt: (-orienting + 6*(1 - orienting) - 4*(orienting + 1)) / tau
  # The instar tends to 2*x / (1 + sum(x)).
  dinstar/dt: 2*(1 - instar)*x - instar*(sum(x) - x)
initial:
  layer2: zeros(2)
  instar: zeros(3)
time: 1
