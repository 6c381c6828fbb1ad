# Grossberg's shunting layer keeps the ratios of its input and bounds the total: try --set p=[10,40].
name: A shunting on-centre, off-surround layer
parameters:
  p: [2, 8]
  tau: 0.1
equations:
  du/dt: (-u + (1 - u)*p - u*(sum(p) - p)) / tau  # tends to p / (1 + sum(p))
  total: sum(u)
initial:
  u: zeros(len(p))
time: 0.05
