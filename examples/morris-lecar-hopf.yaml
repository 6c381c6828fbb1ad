# Class 2 excitability: firing starts at a positive frequency, at a fold of cycles beside a subcritical Hopf point.
# Try `dynsim bifurcations --vary I=0:300`.
name: Morris-Lecar (Hopf)
parameters: {I: 100, phi: 0.04, gCa: 4.4, V3: 2, V4: 30}
equations:
  m: (1 + tanh((V + 1.2)/18))/2
  dV/dt: (I - 2*(V + 60) - 8*w*(V + 84) - gCa*m*(V - 120))/20
  dw/dt: phi*((1 + tanh((V - V3)/V4))/2 - w)*cosh((V - V3)/(2*V4))
initial: {V: -60, w: 0.01}
region: {V: [-90, 60], w: [0, 1]}
time: 500
