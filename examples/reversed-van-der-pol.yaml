# Van der Pol's oscillator backward in time: a sink inside an unstable cycle. Try `dynsim lyapunov`.
name: Reversed Van der Pol
equations:
  dx/dt: -y
  dy/dt: x + (x^2 - 1)*y
initial: {x: 1, y: 0.5}
region: {x: [-3, 3], y: [-3, 3]}
time: 20
