"""The data of the core workloads, and the dynsim model of each.

All are in float64. `seed` and `scale` change the data and the size, so
that nothing can be tuned to one input.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..harness import Bench


@dataclass
class Problem:
    kind: str  # which family of equations: wilson, network or plastic
    starts: np.ndarray  # one row per trajectory
    dt: float
    steps: int
    weights: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    drive: np.ndarray = field(default_factory=lambda: np.zeros(0))
    tolerance: float = 0.0  # above 0: any adaptive method, at this tolerance

    @property
    def t_end(self) -> float:
        return self.dt * self.steps


def trajectory(rng: np.random.Generator, scale: float) -> Problem:
    """One long Wilson-Cowan oscillation: bound by latency."""
    return Problem("wilson", rng.uniform(0.1, 0.3, (1, 2)), 0.01, int(4e6 * scale))


def precise(rng: np.random.Generator, scale: float) -> Problem:
    """The same oscillation to a tolerance of 1e-12, by any method."""
    work = trajectory(rng, 5 * scale)
    work.tolerance = 1e-12
    return work


def circuit(rng: np.random.Generator, scale: float) -> Problem:
    """One long run of an 8-neuron ring oscillator."""
    ring = np.roll(np.eye(8), 1, axis=1)
    ring[0] *= -1
    weights = 1.8 * ring + 0.02 * rng.standard_normal((8, 8))
    starts = rng.uniform(0.5, 1, (1, 8))
    return Problem("network", starts, 0.01, int(3e6 * scale), weights, np.zeros(8))


def basins(rng: np.random.Generator, scale: float) -> Problem:
    """A two-neuron Hopfield network from 512 x 512 starts."""
    axis = np.linspace(-2, 2, int(512 * scale**0.5))
    starts = np.stack(np.meshgrid(axis, axis, indexing="ij"), -1).reshape(-1, 2)
    weights = np.array([[0.3, 1.4], [1.4, 0.3]])
    return Problem("network", starts, 0.02, 400, weights, rng.uniform(0.02, 0.1, 2))


def _symmetric(rng: np.random.Generator, n: int) -> np.ndarray:
    w = rng.standard_normal((n, n))
    return (w + w.T) / np.sqrt(2 * n)


def dense(rng: np.random.Generator, scale: float) -> Problem:
    """One run of 1,000 neurons with full-rank symmetric weights."""
    n = int(1000 * scale**0.5)
    starts, drive = rng.standard_normal((1, n)), 0.1 * rng.standard_normal(n)
    return Problem("network", starts, 0.01, 2000, _symmetric(rng, n), drive)


def probes(rng: np.random.Generator, scale: float) -> Problem:
    """512 starts of 100 neurons with full-rank symmetric weights."""
    n = 100
    starts, drive = rng.standard_normal((int(512 * scale), n)), 0.1 * rng.standard_normal(n)
    return Problem("network", starts, 0.02, 1000, _symmetric(rng, n), drive)


def plastic(rng: np.random.Generator, scale: float) -> Problem:
    """200 neurons whose 40,000 weights learn by Hebb's rule as they run."""
    n = int(200 * scale**0.5)
    starts, drive = rng.standard_normal((1, n)), 0.5 * rng.standard_normal(n)
    return Problem("plastic", starts, 0.01, 5000, _symmetric(rng, n), drive)


PROBLEMS: dict[str, Callable[[np.random.Generator, float], Problem]] = {
    w.__name__: w for w in (trajectory, precise, circuit, basins, dense, probes, plastic)
}


def write_model(bench: Bench, work: Problem) -> list[str]:
    """Write model.yaml and its data, and return the flags that give dynsim the starts."""
    load = bench.save(weights=work.weights, drive=work.drive, start=work.starts[0], starts=work.starts)
    models: dict[str, dict[str, dict[str, object]]] = {
        "wilson": {
            "equations": {
                "dE/dt": "-E + 1/(1 + exp(-(12*E - 10*I - 2)))",
                "dI/dt": "-I + 1/(1 + exp(-(10*E + 2*I - 6)))",
            },
            "initial": dict(zip("EI", work.starts[0].tolist())),
        },
        "network": {
            "parameters": {"W": load["weights"], "I": load["drive"]},
            "equations": {"dv/dt": "-v + W @ tanh(v) + I"},
            "initial": {"v": load["start"]},
        },
        "plastic": {
            "parameters": {"I": load["drive"], "rate": 0.005},
            "equations": {"y": "tanh(v)", "dv/dt": "-v + W @ y + I", "dW/dt": "rate * outer(y, y) - W/10"},
            "initial": {"v": load["start"], "W": load["weights"]},
        },
    }
    solver = {"rtol": work.tolerance, "atol": work.tolerance} if work.tolerance else {"method": "rk4", "dt": work.dt}
    bench.write_model(**models[work.kind], time=work.t_end, solver=solver)
    return ["--starts", "starts.npy"] if len(work.starts) > 1 else []
