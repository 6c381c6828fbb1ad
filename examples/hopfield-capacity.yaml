# How many random patterns a Hopfield network can hold: recall falls off near 0.138 per neuron.
#   dynsim sweep hopfield-capacity.yaml --vary load=0.06:0.22:9 --repeats 8 --measure final:recall --no-states
name: Hopfield capacity
model: hopfield
parameters:
  n: 1000
  load: 0.1             # patterns per neuron
  gain: 30              # nearly binary neurons
  patterns: sign(uniform(floor(load*n + 0.5), n) - 0.5)
  shown: floor(random(1) * floor(load*n + 0.5))   # each run starts from another stored pattern
  cue: patterns[shown]
equations:
  recall: overlap[shown]   # 1 if the network stays at that pattern
time: 50
solver: {rtol: 1e-3}
