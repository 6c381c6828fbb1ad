# Six weakly coupled bistable neurons. `dynsim equilibria` proves that there are 3^6 = 729 equilibria.
name: Six bistable neurons
model: additive
parameters:
  W: 3*eye(6) + 0.05*normal(6, 6)
initial:
  v: uniform(6) - 0.5
time: 20
