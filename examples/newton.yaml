# Newton's flow shrinks the gradient as exp(-t), while the gradient flow creeps along a flat valley.
name: Newton and gradient flows
equations:
  J(w): cosh(w[0] + w[1]) + (w[0] - w[1])^2/10   # convex; elsewhere Newton's flow may climb to a maximum
  dw/dt: -solve(hessian(J(w), w), grad(J(w), w))
  dv/dt: -grad(J(v), v)
initial:
  w: [-1, 3]
  v: w
energy: J(w) + J(v)
region: {w: [-3, 3], v: [-3, 3]}
time: 7
plots:
  descent:
    axes: [first weight, second weight]
    contours: J
    paths: {Newton: w, gradient: v}
