# An RC neuron charges to 63% of its final voltage in one time constant.
name: A leaky integrator
model: leaky
parameters:
  R: 2
  C: 0.5      # so tau = R*C = 1
  I: 1.5      # v tends to R*I = 3
time: 5
