# LMS (Widrow and Hoff): a linear neuron descends the bowl of its squared error.
name: Least mean squares
parameters:
  X: [[1, 0], [1, 1], [1, 2]]   # an input in each row; the column of ones carries the bias
  d: [1, 2, 2.5]
  eta: 1
equations:
  J(w): mean((d - X @ w)^2)/2
  dw/dt: -eta*grad(J(w), w)     # an Euler step is the textbook's batch update
initial:
  w: [-1, 2]
energy: J(w)
region: {w: [-3, 3]}
time: 30
plots:
  descent:
    axes: [bias, weight]
    contours: J
    paths: {w: w}
    points: {least squares: pinv(X) @ d}
