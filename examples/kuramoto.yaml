# Kuramoto's 500 phase oscillators, which begin to synchronise at a critical coupling.
#   dynsim sweep kuramoto.yaml --vary K=0:4:41 --measure mean:r --transient 50 --no-states
# With Lorentzian frequencies, infinitely many have the coherence r = sqrt(1 - 2*width/K) above K = 2*width.
name: Kuramoto
parameters:
  n: 500
  K: 2
  width: 0.5
  omega: width*tan(pi*((arange(n) + 0.5)/n - 0.5))    # the quantiles of the distribution
equations:
  x: mean(cos(theta))
  y: mean(sin(theta))
  r: sqrt(x^2 + y^2)
  dtheta/dt: omega + K*(y*cos(theta) - x*sin(theta))    # K*mean(sin(theta[j] - theta[i])), at a cost of n and not n^2
initial: {theta: 2*pi*uniform(n)}
time: 100
solver: {rtol: 1e-7}    # r needs no more, and the few fastest oscillators set the step
labels: {K: coupling K, r: coherence r, "mean:r": mean coherence}
