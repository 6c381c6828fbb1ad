"""A small job: FitzHugh-Nagumo with 20,001 rows of text. All are whole processes, in wall time on all cores."""

import sys
from functools import partial

import numpy as np

from . import CORES
from .harness import SCRIPTS, Bench, Workloads

ODE_FILE = """\
v'=v-v^3/3-w+i
w'=0.08*(v+0.7-0.8*w)
par i=0.5
init v=-1,w=1
@ total=200,dt=0.01,maxstor=30000
done
"""


def compare(bench: Bench, label: str, flags: list[str], peer: str, command: list[object]) -> None:
    """The peer's command writes its rows to output.dat."""
    bench.write_model(
        parameters={"I": 0.5},
        equations={"dv/dt": "v - v^3/3 - w + I", "dw/dt": "0.08*(v + 0.7 - 0.8*w)"},
        initial={"v": -1, "w": 1},
        time=200,
        solver={"method": "rk4", "dt": 0.01},
    )
    run = partial(bench.once, cores=len(CORES))
    simulate = partial(run, bench.program, "simulate", "model.yaml", "--every", 0.01, "--out", ".", *flags)
    ours, theirs = bench.in_turns(simulate, partial(run, *command))
    bench.row(label, ours.wall, {peer: theirs.wall}, "wall time")
    rows = np.loadtxt(bench.folder / "trajectory.csv", delimiter=",", skiprows=1)
    # XPPAUT keeps its rows in single precision.
    bench.check(f"{label}: {peer}", rows, np.loadtxt(bench.folder / "output.dat"), within=1e-4)


def table(bench: Bench) -> None:
    (bench.folder / "model.ode").write_text(ODE_FILE)
    compare(bench, "20,001 rows", ["--no-plots"], "xppaut", ["xppaut", "model.ode", "-silent"])


def plots(bench: Bench) -> None:
    compare(bench, "20,001 rows and two plots", [], "scipy with matplotlib", [sys.executable, SCRIPTS / "fitzhugh.py"])


WORKLOADS: Workloads = {"small-table": table, "small-plots": plots}
