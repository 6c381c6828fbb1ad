# Hebb's rule turns the weights to the direction of most variance, but lets them grow without bound.
name: Hebbian learning
parameters:
  X: normal(200, 2) @ [[1, 0.6], [0, 0.4]]
equations:
  y: X @ w
  dw/dt: y @ X/len(X)   # the mean of output times input
initial:
  w: [-0.2, 0.5]
energy: -mean(y^2)/2    # it falls, and has no lower bound
region: {w: [-2, 2]}
time: 3
plots:
  weights:
    axes: [input 0, input 1]
    points: {data: X.T}
    paths: {w: w}
