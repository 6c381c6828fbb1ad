# An adaptive filter learns online to predict a sine from two past samples.
name: Online prediction
parameters:
  h: 1
  eta: 0.5
  exact: "[2*cos(h), -1]"
equations:
  signal(s): sin(s)
  x: "[signal(t), signal(t - h)]"
  y: w @ x
  dw/dt: eta*(signal(t + h) - y)*x
initial:
  w: [0, 0]
energy: sum((w - exact)^2)/2
time: 50
plots:
  prediction:
    axes: [t, signal]
    paths:
      truth: [t, signal(t + h)]
      prediction: [t, y]
