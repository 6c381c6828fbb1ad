# An integrate-and-fire neuron with adaptation, whose f-I curve the adaptation makes nearly straight.
#   dynsim sweep adapting-neuron.yaml --vary I=0:5:101 --measure rate:spike --transient 500
# Each spike adds b to the current a, which opposes the input and decays slowly. Try --set b=0.
name: Adapting neuron
parameters:
  I: 2          # in units of the threshold, like v and a
  tau: 10       # ms
  tau_a: 100    # ms
  b: 0.1
equations:
  dv/dt: (I - v - a)/tau
  da/dt: -a/tau_a
initial: {v: 0, a: 0}
events:
  - {name: spike, when: v > 1, set: {v: 0, a: a + b}}
time: 1000
labels: {t: time (ms), I: input current, "rate:spike": firing rate (kHz)}
