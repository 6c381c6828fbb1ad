# Lateral inhibition on a ring (Amari): near excitation and far inhibition hold one bump of activity.
name: A bump under a Mexican hat
parameters:
  n: 200
  length: 20
  gain: 50
  h: -0.1
  x: (arange(n)/n - 1/2)*length
  gap: abs(x[:, None] - x)
  W: length/n*k(min(gap, length - gap))
  start: h + 0.15*exp(-2*x^2)
equations:
  bell(r, sd): exp(-(r/sd)^2/2)/(sd*sqrt(2*pi))
  k(r): bell(r, 1) - bell(r, 2)
  phi(u): sigmoid(gain*u)
  G(u): u*phi(u) - (relu(u) + log1p(exp(-gain*abs(u)))/gain)   # an integral of u phi'(u)
  du/dt: -u + W @ phi(u) + h
initial:
  u: start
energy: -phi(u) @ W @ phi(u)/2 - h*sum(phi(u)) + sum(G(u))
time: 30
plots:
  bump:
    axes: [x, u]
    lines:
      start: [x, start]
      end: [x, u]
