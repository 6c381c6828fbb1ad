# With Heskes' winner a Kohonen map has an energy. Here a chain of units winds along a ring of data.
name: A chain with Heskes' winner
model: kohonen
options: {winner: heskes}
parameters:
  angle: 5.5*uniform(300)
  inputs: transpose([cos(angle), sin(angle)]) + normal(300, 2)/12
  grid: 16
