# Fuzzy ART with complement coding grows a box round each cluster, and settles in one epoch.
name: Three clusters
model: art
options: {coding: complement, scaling: minmax}
parameters:
  centres: [[2, 10], [8, 25], [3, 40]]
  patterns: centres[mod(arange(60), 3)] + [0.5, 2.5] * normal(60, 2)
  vigilance: 0.7
  beta: 0.001  # a small beta makes a pattern choose the smallest box that already holds it
  epochs: 3
