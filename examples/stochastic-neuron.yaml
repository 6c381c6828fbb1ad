# A stochastic neuron fires +1 with probability sigmoid(v/T). Its mean output is tanh(v/(2 T)).
name: Stochastic neurons
parameters:
  T: 0.5
  v: linspace(-3, 3, 25)
equations:
  y: 2*(random(floor(t) + 0*v) < sigmoid(v/T)) - 1   # a new draw for each neuron in each unit of time
  dtotal/dt: y
initial:
  total: zeros(25)
time: 500
plots:
  mean:
    axes: [v, mean output]
    points: {measured: [v, total/t]}
    lines: {tanh(v/2T): [v, tanh(v/(2*T))]}
