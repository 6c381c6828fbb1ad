# Six rests. Runs with y above 2 diverge.
equations:
  dx/dt: -x*(x^2 - 1)*(x^2 - 4)/10
  dy/dt: y*(y^2 - 1)*(y - 2)/4
region: {x: [-3, 3], y: [-2, 2.5]}
