"""The portrait of examples/two-neurons.yaml with SciPy and Matplotlib, at the size of dynsim's."""

import sys

import matplotlib
import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import approx_fprime, fsolve

matplotlib.use("Agg")
import matplotlib.pyplot as plt

GAIN = 1.4


def output(v: np.ndarray) -> np.ndarray:
    return 2 / np.pi * np.arctan(np.pi / 2 * GAIN * v)


def rate(v: np.ndarray) -> np.ndarray:
    return output(v[::-1]) - v


axis = np.linspace(-1, 1, 240)
grid = np.array(np.meshgrid(axis, axis))
y = output(grid)
energy = -y[0] * y[1] - (4 / np.pi**2 / GAIN * np.log(np.cos(np.pi / 2 * y))).sum(axis=0)
figure, panel = plt.subplots(figsize=(8, 6), dpi=160)
panel.contour(axis, axis, energy, 12, colors="wheat", linewidths=0.8)
across, up = rate(grid)
panel.streamplot(axis, axis, across, up, color="grey", linewidth=0.7)
for k, values in enumerate(rate(grid)):
    panel.contour(axis, axis, values, [0], colors=f"C{k}")
    panel.plot([], [], f"C{k}", label=f"dv[{k}]/dt = 0")
tries = (fsolve(rate, start, full_output=True) for start in grid[:, ::48, ::48].reshape(2, -1).T)
for root in {tuple(x.round(6) + 0) for x, _, status, _ in tries if status == 1}:
    values, vectors = np.linalg.eig(approx_fprime(root, rate))
    saddle = values.real.prod() < 0
    panel.plot(*root, "ko", fillstyle="left" if saddle else "full", zorder=3)
    for value, vector in zip(values.real, vectors.T) if saddle else ():
        for side in (1e-5, -1e-5):
            run = solve_ivp(lambda _, v: rate(v), (0, 14 / value), root + side * vector, rtol=1e-6, atol=1e-9)
            panel.plot(*run.y, "C2" if value < 0 else "C4")
panel.set(xlim=(-1, 1), ylim=(-1, 1), xlabel="v[0]", ylabel="v[1]", title="Hopfield's two neurons", aspect=1)
panel.legend(loc="upper left", bbox_to_anchor=(1, 1))
figure.savefig(sys.argv[1])
