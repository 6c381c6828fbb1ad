# McCulloch-Pitts gates as leaky neurons of high gain: AND, OR and NOT, and XOR built from them.
name: McCulloch-Pitts gates
parameters:
  gain: 20
  tau: 0.05
  x: sequence([[0, 0], [0, 1], [1, 0], [1, 1]], 1)
equations:
  unit(y, drive): (-y + sigmoid(gain*drive))/tau
  dAND/dt: unit(AND, sum(x) - 3/2)
  dOR/dt: unit(OR, sum(x) - 1/2)
  dNAND/dt: unit(NAND, 1/2 - AND)   # NOT
  dXOR/dt: unit(XOR, OR + NAND - 3/2)
initial: {NAND: 1}
time: 4
