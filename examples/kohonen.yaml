# A Kohonen map unfolds over a square of data as its neighbourhood shrinks. It has no energy.
name: A self-organising map
model: kohonen
parameters:
  inputs: uniform(1000, 2)
  grid: [8, 8]
