name: A stored study
parameters: {I: 1, tau: 1, gain: load("gain.csv")}
equations:
  dv/dt: (gain*I - v)/tau
events:
  - {name: spike, when: v > 1, set: {v: 0}}
noise: {v: 0.1}
time: 10
solver: {dt: 0.01}
seed: 7
