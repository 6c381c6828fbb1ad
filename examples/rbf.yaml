# A network of radial basis functions fits a noisy curve, and learns its centres and widths too.
name: Radial basis functions
model: rbf
options: {placement: learned}   # or fixed, or kmeans
parameters:
  inputs: linspace(-8, 8, 100)
  targets: sin(inputs)/inputs + normal(100)/20
  centres: 7
  validation: 0.2
time: 1000
