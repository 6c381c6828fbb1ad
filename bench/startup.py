"""The time to start: a whole process that reads a model, compiles it and takes one step, against the model's size."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from . import rk4
from .harness import Bench, Workloads
from .rk4 import Field

DT = 0.01
FUNCTIONS = {"tanh": np.tanh, "sin": np.sin, "atan": np.arctan, "exp": np.exp}

Model = tuple[dict[str, Any], Field]  # the keys of a model file, and the same equations in NumPy


def ring(bench: Bench, start: np.ndarray) -> Model:
    keys = {"equations": {"dv/dt": "-v + 1.8*tanh(roll(v, 1))"}, "initial": bench.save(v=start)}
    return keys, lambda s: (-s[0] + 1.8 * np.tanh(np.roll(s[0], 1)),)


def scalars(bench: Bench, start: np.ndarray) -> Model:
    """Each equation has its own weight, function and neighbours."""
    random, n = bench.random(), len(start)
    weights, names = random.uniform(0, 1, n), random.choice(list(FUNCTIONS), n)
    first, second = random.integers(n, size=(2, n))
    keys = {
        "equations": {f"x{i}'": f"{weights[i]}*{names[i]}(x{first[i]}) - x{i}*(1 + x{second[i]}^2)" for i in range(n)},
        "initial": {f"x{i}": value for i, value in enumerate(start.tolist())},
    }

    def rate(x: np.ndarray) -> np.ndarray:
        outputs = np.array([FUNCTIONS[name](value) for name, value in zip(names, x[first])])
        return weights * outputs - x * (1 + x[second] ** 2)

    return keys, lambda s: (rate(s[0]),)


def grow(bench: Bench, unit: str, model: Callable[[Bench, np.ndarray], Model], sizes: list[int]) -> None:
    earlier = 0.0
    for size in sizes:
        start = bench.random().uniform(-1, 1, size)
        keys, field = model(bench, start)
        bench.write_model(**keys, time=DT, solver={"method": "rk4", "dt": DT})
        ours, label = bench.final_states(), f"{size:,} {unit}"
        growth = f"{ours.cpu / earlier:7.2f}x the time of the row above" if earlier else ""
        bench.say(label, f"{1000 * ours.cpu:6.2f} ms {growth}")
        bench.check(label, ours.answer, rk4.step(field, (start,), DT), within=1e-12)
        earlier = ours.cpu


WORKLOADS: Workloads = {
    "start-array": partial(grow, unit="elements of an array", model=ring, sizes=[100, 10_000, 1_000_000]),
    "start-scalars": partial(grow, unit="scalar equations", model=scalars, sizes=[100, 1_000, 10_000]),
}
