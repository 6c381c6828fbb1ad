# Radial neurons as a memory: states climb to the nearest centre. Centres within 2 sigma merge.
name: A memory of radial neurons
parameters:
  c: [[-1.5, 0], [1.5, -0.5], [0.3, 2]]
  sigma: 0.8
equations:
  g(x): exp(-sum((reshape(x, -1, 1, 2) - c)^2, axis=2)/(2*sigma^2))   # each neuron's answer to each row of x
  V(x): -sum(g(x))
  dx/dt: -grad(V(x), x)
initial:
  x: "[5, 4.5]*uniform(30, 2) - [2.5, 1.5]"
energy: V(x)
time: 100
plots:
  recall:
    axes: [input 0, input 1]
    contours: V
    paths: {runs: x.T}
    points: {centres: c.T}
