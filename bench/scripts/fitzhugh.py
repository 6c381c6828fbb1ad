"""The table and the two pictures of a FitzHugh-Nagumo run with SciPy and Matplotlib, at the size of dynsim's."""

import numpy as np
from matplotlib.figure import Figure
from scipy.integrate import odeint


def rate(state: np.ndarray, _: float) -> tuple[float, float]:
    v, w = state
    return v - v**3 / 3 - w + 0.5, 0.08 * (v + 0.7 - 0.8 * w)


t = np.linspace(0, 200, 20_001)
v, w = odeint(rate, [-1, 1], t, rtol=1e-9, atol=1e-9).T
np.savetxt("output.dat", np.column_stack([t, v, w]), fmt="%.10g")

series = Figure(figsize=(8, 5), dpi=160)
for panel, values, name in zip(series.subplots(2, sharex=True), (v, w), "vw"):
    panel.plot(t, values)
    panel.set(xlabel="t", ylabel=name)
series.savefig("peer-timeseries.png")

plane = Figure(figsize=(8, 5), dpi=160)
plane.add_subplot(xlabel="v", ylabel="w").plot(v, w)
plane.savefig("peer-phase.png")
