# A periodically driven integrate-and-fire neuron, which locks to its drive within Arnold tongues.
#   dynsim sweep arnold-tongues.yaml --vary T=0.3:3:200 --vary A=0:1.5:200 --measure locking:spike --transient 50 --no-states
# It fires once in each period T where abs(I - 1/(1 - exp(-T))) < A/sqrt(1 + (2*pi/T)^2), while A is small.
name: Driven neuron
parameters: {I: 1.6, A: 0.8, T: 1}
equations:
  dv/dt: I - v + A*sin(2*pi*t/T)
initial: {v: 0}
events:
  - {name: spike, when: v > 1, set: {v: 0}}
time: 100
labels: {I: mean input I, T: period T, A: amplitude A, "locking:spike": "spikes : periods of the drive"}
