# Langevin annealing: noisy particles start in a false minimum, and slow cooling leaves most in the true one.
name: Langevin annealing
parameters:
  T: 1.5*0.99^t
  grid: linspace(-1.6, 1.6, 100)
equations:
  U(x): (x^2 - 1)^2 + 0.4*x
  dx/dt: -grad(sum(U(x)), x)
  escaped: mean(x < 0)
noise: {x: sqrt(2*T)}
initial:
  x: ones(100)
solver: {dt: 0.002}
time: 300
plots:
  wells:
    axes: [x, U]
    lines: {U: [grid, U(grid)]}
    points: {particles: [x, U(x)]}
  escape:
    axes: [t, ""]
    paths:
      share in the true well: [t, escaped]
      temperature: [t, T]
