# Oja's rule: Hebbian weights with a decay settle on the first principal component, at length 1.
name: Oja's rule
parameters:
  X: normal(200, 2) @ [[1, 0.6], [0, 0.4]]
  K: X.T @ X/len(X)
equations:
  dw/dt: K @ w - (w @ K @ w)*w
initial:
  w: [-0.8, 1.6]
energy: -(w @ K @ w)/(w @ w)
region: {w: [-2, 2]}
time: 15
plots:
  weights:
    axes: [input 0, input 1]
    points: {data: X.T}
    paths: {w: w}
    lines: {learned direction: "outer(w, [-3, 3])"}
