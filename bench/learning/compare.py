"""Time the gradient flow of backpropagation beside jax.jit with jax.grad, on one core in float64.

Both take the same RK4 steps from the same weights, and must end on the same weights. JAX is timed
warm, without its import and compile time, in the faster of two layouts of the data. dynsim is timed
as a whole process: `sweep` only integrates, and `simulate` also checks the loss at every step. Each
figure is the least CPU time of the repeats.

    python bench/learning/compare.py ./dynsim
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)

DT = 0.01
# The sizes of the layers, the rows and the steps.
WORKLOADS = [((2, 8, 1), 200, 40_000), ((64, 32, 10), 2_000, 300)]

Arrays = dict[str, np.ndarray]
Run = Callable[[], np.ndarray]


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(u.ru_utime + u.ru_stime for u in usages)


def timed(run: Run, repeats: int) -> tuple[float, np.ndarray]:
    best = float("inf")
    for _ in range(repeats):
        before = cpu_seconds()
        result = run()
        best = min(best, cpu_seconds() - before)
    return best, result


def with_jax(data: Arrays, weights: Arrays, steps: int, by_columns: bool) -> Run:
    x, d = (jnp.asarray(data[name].T if by_columns else data[name]) for name in ("inputs", "targets"))

    def loss(w: tuple) -> jax.Array:
        w1, b1, w2, b2 = w
        y = w2 @ jnp.tanh(w1 @ x + b1[:, None]) + b2[:, None] if by_columns else jnp.tanh(x @ w1.T + b1) @ w2.T + b2
        return jnp.sum((d - y) ** 2) / (2 * len(data["inputs"]))

    def step(_: int, w: tuple) -> tuple:
        def ahead(h: float, k: tuple) -> tuple:
            return jax.grad(loss)(tuple(a - h * b for a, b in zip(w, k)))

        k1 = jax.grad(loss)(w)
        k2 = ahead(DT / 2, k1)
        k3 = ahead(DT / 2, k2)
        return tuple(a - DT / 6 * (p + 2 * q + 2 * r + s) for a, p, q, r, s in zip(w, k1, k2, k3, ahead(DT, k3)))

    start = tuple(map(jnp.asarray, weights.values()))
    compiled = jax.jit(lambda w: jax.lax.fori_loop(0, steps, step, w)).lower(start).compile()
    return lambda: np.concatenate([np.ravel(part) for part in compiled(start)])


def with_dynsim(program: Path, data: Arrays, weights: Arrays, steps: int, folder: Path) -> dict[str, Run]:
    for name, array in (data | weights).items():
        np.save(folder / f"{name}.npy", array)

    def loads(arrays: Arrays) -> str:
        return "".join(f'  {name}: load("{name}.npy")\n' for name in arrays)

    (folder / "m.yaml").write_text(
        f"model: feedforward\nparameters:\n  hidden: {len(weights['b1'])}\n{loads(data)}"
        f"initial:\n{loads(weights)}solver: {{method: rk4, dt: {DT}}}\ntime: {steps * DT}\n"
    )

    def run(arguments: str, results: list[str]) -> np.ndarray:
        subprocess.run([program, *arguments.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return np.concatenate([np.load(folder / name).ravel() for name in results])

    return {
        "sweep": lambda: run("sweep m.yaml --final final.npy", ["final.npy"]),
        "simulate": lambda: run("simulate m.yaml --no-plots --out .", [f"weights/{name}.npy" for name in weights]),
    }


def compare(sizes: tuple[int, int, int], rows: int, steps: int, options: argparse.Namespace) -> bool:
    normal, (inputs, hidden, outputs) = np.random.default_rng(1).standard_normal, sizes
    x = normal((rows, inputs))
    data = {"inputs": x, "targets": np.sin(x @ normal((inputs, outputs)) / inputs**0.5)}
    weights = {
        "W1": normal((hidden, inputs)) / inputs**0.5, "b1": normal(hidden) / 2,
        "W2": normal((outputs, hidden)) / hidden**0.5, "b2": np.zeros(outputs),
    }
    layouts = [timed(with_jax(data, weights, steps, by_columns), options.repeats) for by_columns in (False, True)]
    theirs, expected = min(layouts, key=lambda layout: layout[0])
    line, agree = f"{inputs}-{hidden}-{outputs} on {rows} rows: JAX {theirs:.3f}s", True
    with tempfile.TemporaryDirectory() as folder:
        for command, run in with_dynsim(options.dynsim.resolve(), data, weights, steps, Path(folder)).items():
            ours, final = timed(run, options.repeats)
            line += f"  {command} {ours:.3f}s ({theirs / ours:.2f}x)"
            if not (gap := np.abs(final - expected).max()) < 1e-9:
                line, agree = f"{line} DIFFERS by {gap:.1e}", False
    print(line, flush=True)
    return agree


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dynsim", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    sys.exit(0 if all([compare(*work, options) for work in WORKLOADS]) else 1)


if __name__ == "__main__":
    main()
