# A bidirectional associative memory recalls one picture from a damaged copy of its partner.
name: Hetero-association
parameters:
  gain: 4
  A:   # three pictures of 5 x 5
    - [0,0,1,0,0, 0,0,1,0,0, 1,1,1,1,1, 0,0,1,0,0, 0,0,1,0,0]
    - [1,0,0,0,1, 0,1,0,1,0, 0,0,1,0,0, 0,1,0,1,0, 1,0,0,0,1]
    - [1,1,1,1,1, 1,0,0,0,1, 1,0,0,0,1, 1,0,0,0,1, 1,1,1,1,1]
  B:   # and their partners, of 5 x 3
    - [1,1,1, 0,1,0, 0,1,0, 0,1,0, 0,1,0]
    - [1,0,1, 1,0,1, 1,1,1, 1,0,1, 1,0,1]
    - [1,0,0, 1,0,0, 1,0,0, 1,0,0, 1,1,1]
  M: (2*A - 1).T @ (2*B - 1)/20
  cue: (2*A[0] - 1)*sign(uniform(25) - 0.15)
equations:
  phi(u): tanh(gain*u)
  G(u): u*phi(u) - log(cosh(gain*u))/gain
  du/dt: -u + M @ phi(v)
  dv/dt: -v + M.T @ phi(u)
initial:
  u: cue
  v: zeros(15)
energy: -phi(u) @ M @ phi(v) + sum(G(u)) + sum(G(v))
time: 10
plots:
  recall:
    images:
      cue: reshape(cue, 5, 5)
      mended: reshape(phi(u), 5, 5)
      partner: reshape(phi(v), 5, 3)
