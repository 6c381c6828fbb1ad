# Two noisy populations that inhibit each other and decide: a psychometric curve and reaction times.
#   dynsim sweep decision.yaml --vary c=-0.5:0.5:11 --repeats 1000 --measure final:first --measure time:decide --no-states
# With the leak equal to the inhibition, the lead is a drift-diffusion process. For u = gain*c*bound/(2*sigma^2),
# the first is chosen with the chance sigmoid(2*u), after a mean time of bound*tanh(u)/(gain*c).
name: Decision circuit
parameters:
  c: 0.1            # the coherence of the stimulus, in favour of the first population
  gain: 5
  leak: 10          # per second
  inhibition: 10
  sigma: 0.7
  bound: 1
equations:
  dx/dt: -leak*x - inhibition*x[::-1] + gain*(1 + [c, -c])/2
  lead: x[0] - x[1]
  first: lead > 0
initial: {x: [0, 0]}
noise: {x: sigma}
events:
  - {name: decide, when: abs(lead) > bound, stop: true}
time: 20
solver: {dt: 0.001}
labels: {t: time (s), c: coherence, "final:first": P(first), "time:decide": reaction time (s)}
