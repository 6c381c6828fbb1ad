# What ART learns depends on the order: --set reversed=1 ends with another number of categories.
name: The order of the patterns
model: art
parameters:
  reversed: 0
  vigilance: 0.6
  rows:
    - [0, 1, 0, 0, 1, 0, 0, 1]
    - [0, 1, 0, 0, 1, 1, 0, 0]
    - [1, 1, 0, 1, 0, 1, 1, 1]
    - [0, 0, 0, 1, 0, 0, 1, 0]
    - [0, 0, 1, 1, 0, 0, 0, 1]
  patterns: if(reversed, rows[::-1], rows)
