# Sigma-pi neurons multiply their inputs. One product makes three of them settle on a row of XOR's table.
name: Sigma-pi neurons
parameters:
  gain: 4
  true_rows: [[-1, 1], [1, -1]]
  false_rows: [[-1, -1], [1, 1]]
equations:
  xor(x): -x[0]*x[1]
  y: tanh(gain*v)
  P: xor(y)*y[2]   # each neuron's drive is a slope of this one polynomial
  dv/dt: -v + grad(P, y)
initial:
  v: [0.8, -0.5, 0]
energy: -P + sum(v*y - log(cosh(gain*v))/gain)
region: {v: [-1.5, 1.5]}
time: 10
plots:
  xor:
    axes: [input 0, input 1]
    boundary: xor
    points: {"true": true_rows.T, "false": false_rows.T}
