# A Hopfield memory with global inhibition recalls below a critical delay, and oscillates above it.
# At a memory every neuron has the slope s = 0.3943, so the mean activity obeys u' = -u - a u(t - delays)
# with a = inhibition*s. It starts to oscillate at delays = acos(-1/a)/sqrt(a^2 - 1) = 1.851
# (Marcus and Westervelt, 1989), and a cue whose mean is far from 0 does so a little sooner.
# Try --set delays=2.2, or: dynsim bifurcations --vary delays=0.5:3
name: A memory with delays
model: hopfield
parameters:
  delays: 1
  gain: 1.5
  inhibition: 4
  patterns:
    - [1, 1, 1, 1, -1, -1, -1, -1]
    - [1, 1, -1, -1, 1, 1, -1, -1]
  W: (patterns.T @ patterns - inhibition)/8
  cue: [1, 1, 1, -0.25, -1, -1, -1, 0.24]
time: 100
