"""The basin picture beside JAX, and the phase portrait beside SciPy with Matplotlib."""

import sys

import numpy as np

from .harness import ROOT, SCRIPTS, Bench, Workloads
from .peers import problems, pypeers


def basin_map(bench: Bench) -> None:
    """dynsim labels the starts and writes its picture and tables. JAX only integrates."""
    work = problems.basins(bench.random(), bench.options.scale)
    side = round(len(work.starts) ** 0.5)
    reach = 2 * side / (side - 1)  # so that the middles of the cells are the workload's starts
    bench.write_model(
        parameters={"W": work.weights.tolist(), "I": work.drive.tolist()},
        equations={"dv/dt": "-v + W @ tanh(v) + I"},
        initial={"v": [0, 0]},
        region={"v": [-reach, reach]},
    )
    integrate = pypeers.jax(work)
    assert integrate, "JAX runs every problem with a fixed step"
    peer = bench.warm(integrate)
    ours = bench.dynsim("attractors", "model.yaml", "--grid", side, "--out", ".")
    bench.row(f"basins of {side} x {side} starts", ours.cpu, {"jax": peer.cpu})
    labels = np.loadtxt(bench.folder / "basins.csv", delimiter=",", skiprows=1).T.ravel()
    sums = peer.answer.sum(axis=1)
    clear = np.abs(sums) > 1  # the others have not yet left the saddle when JAX stops
    bench.check("a basin's label", labels[clear], sums[clear] > 0, within=0)


def portrait(bench: Bench) -> None:
    """Both are whole processes."""
    peer = bench.process(sys.executable, SCRIPTS / "portrait.py", "peer.png")
    ours = bench.dynsim("phase", ROOT / "examples/two-neurons.yaml")
    bench.row("portrait", ours.cpu, {"scipy with matplotlib": peer.cpu})


WORKLOADS: Workloads = {"basin-map": basin_map, "portrait": portrait}
