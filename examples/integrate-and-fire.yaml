# Fifty integrate-and-fire neurons fall into volleys through shared inhibition.
name: An integrate-and-fire population
parameters:
  n: 50
  I: linspace(2.98, 3, n)     # each neuron's drive; the threshold is 1
  tau: 10
  tau_s: 4
  g: 4                        # the strength of the inhibition
equations:
  dv/dt: (-v + I - g*mean(s)) / tau
  dr/dt: -r / tau_s           # a spike kicks r, and the synapse s follows it
  ds/dt: (r - s) / tau_s
initial:
  v: uniform(n)
  r: zeros(n)
  s: zeros(n)
events:
  - {name: spike, when: v > 1, set: {v: 0, r: r + 1}}
time: 300
