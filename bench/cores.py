"""Two cores against one, in wall time. Both must give the same answer."""

from functools import partial

import numpy as np

from . import CORES
from .harness import Bench, Workloads
from .peers.problems import Problem, write_model


def compare(bench: Bench, label: str, runs: int, neurons: int, steps: int) -> None:
    if len(CORES) < 2:
        bench.say(label, "skipped: there is only one core")
        return
    normal = bench.random().standard_normal
    weights = 0.9 * normal((neurons, neurons)) / neurons**0.5
    work = Problem("network", normal((runs, neurons)), 0.01, bench.scaled(steps), weights, normal(neurons))
    sweep = partial(bench.once, bench.program, "sweep", "model.yaml", *write_model(bench, work), "--final")
    one, two = bench.in_turns(partial(sweep, "one.npy"), partial(sweep, "two.npy", cores=2))
    bench.row(label, two.wall, {"one core": one.wall}, "wall time")
    bench.check(label, np.load(bench.folder / "two.npy"), np.load(bench.folder / "one.npy"), within=1e-12)


WORKLOADS: Workloads = {
    "cores-ensemble": partial(compare, label="8,192 runs of 20 neurons", runs=8192, neurons=20, steps=1000),
    "cores-network": partial(compare, label="one run of 2,000 neurons", runs=1, neurons=2000, steps=400),
}
