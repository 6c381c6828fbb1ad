# Wilson and Cowan's excitatory and inhibitory populations oscillate. Try `dynsim bifurcations --vary P=0:3`.
name: Wilson-Cowan
parameters: {P: 1.25}
equations:
  S(x, a, theta): sigmoid(a*(x - theta)) - sigmoid(-a*theta)
  dE/dt: -E + (1 - E)*S(16*E - 12*I + P, 1.3, 4)
  dI/dt: -I + (1 - I)*S(15*E - 3*I, 2, 3.7)
initial: {E: 0.1, I: 0.05}
region: {E: [-0.05, 0.55], I: [-0.05, 0.55]}
time: 50
