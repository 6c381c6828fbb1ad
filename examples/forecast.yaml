# A network predicts the next sample of a chaotic series, the Chebyshev map, from the last two.
name: Predicting a chaotic series
model: feedforward
options: {rule: momentum}
parameters:
  series: cos(0.7*2^arange(50))   # x -> 2 x^2 - 1; or load("series.csv")
  window: 2
  hidden: 6
  validation: 0.3                 # the end of the series
  friction: 0.1
time: 300
