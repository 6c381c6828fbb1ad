# A ring of rate neurons holds a bump of activity at any angle, once J1 exceeds 3.3135.
# Try `dynsim bifurcations --vary J1=2:4.5`.
name: Ring attractor
parameters:
  n: 32
  J1: 4
  angle: 2*pi*arange(n)/n
  W: (-2 + J1*cos(angle[:, None] - angle[None, :]))/n
equations:
  dr/dt: -r + sigmoid(4*(W @ r))
initial:
  r: 0.2 + 0.02*cos(angle - 2)
region: {r: [0, 1]}
time: 60
