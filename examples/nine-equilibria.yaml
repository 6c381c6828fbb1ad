# Two self-exciting neurons with nine equilibria: four memories, four saddles and a source. Try `dynsim phase`.
name: Two neurons with nine equilibria
parameters: {self: 6.5, cross: 1, bias: -3.75}
equations:
  dv1/dt: -v1 + self*sigmoid(v1 + bias) + cross*sigmoid(v2 + bias)
  dv2/dt: -v2 + cross*sigmoid(v1 + bias) + self*sigmoid(v2 + bias)
initial: {v1: 4.5, v2: 2}
region: {v1: [-1, 9], v2: [-1, 9]}
time: 30
