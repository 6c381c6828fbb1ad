# Firing ends on a saddle's homoclinic orbit, and coexists with two stable rests.
# Try `dynsim bifurcations --vary I=-20:60`.
name: Morris-Lecar (homoclinic)
parameters: {I: 39.5, phi: 0.23, gCa: 4, V3: 12, V4: 17.4}
equations:
  m: (1 + tanh((V + 1.2)/18))/2
  dV/dt: (I - 2*(V + 60) - 8*w*(V + 84) - gCa*m*(V - 120))/20
  dw/dt: phi*((1 + tanh((V - V3)/V4))/2 - w)*cosh((V - V3)/(2*V4))
initial: {V: -10, w: 0.01}
region: {V: [-90, 60], w: [0, 1]}
time: 500
