# Momentum as a heavy ball: the loss may rise, but loss plus kinetic energy never does.
name: The heavy ball
parameters: {m: 1, gamma: 0.5}
equations:
  J(w): (w[0]^2/10 + 2*w[1]^2)/2
  dw/dt: p
  dp/dt: (-gamma*p - grad(J(w), w))/m
initial:
  w: [-4, 1]
  p: [0, 0]
energy: J(w) + m*sum(p^2)/2
region: {w: [-5, 5], p: [-5, 5]}
time: 40
plots:
  descent:
    axes: [first weight, second weight]
    contours: J
    paths: {w: w}
