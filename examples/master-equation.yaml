# The exact distribution over the 16 states of a Boltzmann machine relaxes to exp(-E/T).
name: The master equation
parameters:
  n: 4
  T: 1.5
  W: [[0, 1, -1, 0], [1, 0, 0.5, 0], [-1, 0.5, 0, 1], [0, 0, 1, 0]]
  b: [0.3, 0, 0, -0.2]
  state: arange(2^n)
  x: 2*mod(floor(state[:, None]/2^arange(n)), 2) - 1   # the units in each state
  E: -sum((x @ W)*x, axis=1)/2 - x @ b
  Q: (x @ x.T == n - 2)*sigmoid((E - E[:, None])/T)    # the rate from a column's state to a row's, one flip away
  boltzmann: exp(-E/T)/sum(exp(-E/T))
equations:
  dp/dt: Q @ p - sum(Q, axis=0)*p
initial:
  p: ones(2^n)/2^n
energy: p @ E + T*p @ log(p)   # the free energy
region: {p: [0.001, 1]}
time: 40
plots:
  distribution:
    axes: [state, probability]
    lines: {exp(-E/T)/Z: [state, boltzmann]}
    points: {p: [state, p]}
