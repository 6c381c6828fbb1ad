"""What dynsim gains from the structure of weights: stored patterns, and zeros."""

import numpy as np
import scipy.sparse
from scipy.linalg.blas import dsymv

from . import rk4
from .harness import Bench, Workloads
from .peers.problems import Problem, write_model

DT = 0.05
PATTERNS, GAIN, RECALL_STEPS = 100, 4, 100


def write_memory(bench: Bench, neurons: int) -> tuple[np.ndarray, np.ndarray]:
    """Write a Hopfield model, and return its patterns and its cue, which is the first with a fifth flipped."""
    random = bench.random()
    patterns = random.choice([-1.0, 1.0], (PATTERNS, neurons))
    cue = np.where(random.random(neurons) < 0.2, -patterns[0], patterns[0])
    parameters = bench.save(patterns=patterns, cue=cue) | {"gain": GAIN}
    bench.write_model(
        model="hopfield", parameters=parameters, time=RECALL_STEPS * DT, solver={"method": "rk4", "dt": DT}
    )
    return patterns, cue


def hopfield(bench: Bench) -> None:
    """NumPy is not timed while it forms the matrix, and reads only half of it."""
    neurons = round(10_000 * bench.options.scale**0.5)
    patterns, cue = write_memory(bench, neurons)
    weights = ((patterns.T / neurons) @ patterns).T  # by columns, as BLAS takes it
    np.fill_diagonal(weights, 0)
    peer = bench.warm(
        lambda: rk4.python_loop(lambda s: (dsymv(1.0, weights, np.tanh(GAIN * s[0])) - s[0],), (cue,), DT, RECALL_STEPS)
    )
    bench.compare(f"{neurons:,} neurons, {PATTERNS} patterns", bench.final_states(), {"dense numpy": peer}, within=1e-9)


def hopfield_memory(bench: Bench) -> None:
    neurons = bench.scaled(100_000)
    write_memory(bench, neurons)
    sweep = bench.megabytes("sweep", "model.yaml", "--final", "final.npy")
    simulate = bench.megabytes("simulate", "model.yaml")
    bench.say(
        f"{neurons:,} neurons, {PATTERNS} patterns", f"{sweep:.0f} MB at the peak, and {simulate:.0f} MB in simulate"
    )


def sparse_row(bench: Bench, neurons: int, share: float) -> None:
    random = bench.random()
    kept = random.random((neurons, neurons)) < share
    weights = 0.9 * kept * random.standard_normal(kept.shape) / (share * neurons) ** 0.5
    start, drive = random.standard_normal((2, neurons))
    steps = bench.scaled(100 / (share + 0.01))
    compressed = scipy.sparse.csr_array(weights)

    def field(s: rk4.State) -> rk4.State:
        return (compressed @ np.tanh(s[0]) - s[0] + drive,)

    peer = bench.warm(lambda: rk4.python_loop(field, (start,), DT, steps))
    write_model(bench, Problem("network", start[None], DT, steps, weights, drive))
    starting, ours = bench.final_states(f"--time={DT}"), bench.final_states()
    each = (ours.cpu - starting.cpu) / (4 * steps * compressed.nnz)
    note = f"{1e9 * each:.2f} ns for each non-zero, after {1000 * starting.cpu:.0f} ms to start"
    bench.compare(f"{neurons:,} neurons, {share:.1%} non-zero", ours, {"scipy.sparse": peer}, 1e-9, note)


def sparse(bench: Bench) -> None:
    for share in (0.002, 0.01, 0.05, 0.25):
        sparse_row(bench, 2_000, share)


WORKLOADS: Workloads = {"hopfield": hopfield, "hopfield-memory": hopfield_memory, "sparse": sparse}
