# FitzHugh and Nagumo's neuron fires rhythmically under a steady current.
name: FitzHugh-Nagumo
parameters: {I: 0.5, a: 0.7, b: 0.8, tau: 12.5}
equations:
  dv/dt: v - v^3/3 - w + I
  dw/dt: (v + a - b*w) / tau
initial: {v: -1, w: 1}
region: {v: [-2.5, 2.5], w: [-1, 2.6]}
time: 200
