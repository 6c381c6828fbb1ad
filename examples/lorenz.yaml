# Lorenz's chaotic convection, with exponents 0.906, 0 and -14.57. Try `dynsim exponents`.
name: Lorenz
parameters: {sigma: 10, rho: 28, beta: 8/3}
equations:
  dx/dt: sigma*(y - x)
  dy/dt: x*(rho - z) - y
  dz/dt: x*y - beta*z
initial: {x: 1, y: 1, z: 1}
region: {x: [-30, 30], y: [-30, 30], z: [-5, 50]}
time: 50
