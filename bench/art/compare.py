"""Time the ART equations in dynsim and under jax.jit, on one core, and check that both learn the same.

    python bench/art/compare.py --dynsim ./dynsim

Both take RK4 steps of 0.25 in float64. JAX is timed warm, without its import and
compile time, and dynsim as a whole process that writes its tables. Times are CPU times.
JAX makes full presentations, with the learning laws in two equivalent forms, and the faster counts.
The memory is measured with GNU time.
"""

import argparse
import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)

STEP, GAP, ETA, DELTA, TAU_R, TAU_Q, TAU_W = 0.25, 10, 1e-9, 1e-6, 10, 15, 2
State = tuple[jax.Array, ...]


class Run(NamedTuple):
    seconds: float
    results: dict[str, Any]
    megabytes: float = 0


def sat(u: jax.Array) -> jax.Array:
    return jnp.clip(u, 0, 1)


def rates(state: State, pattern: jax.Array, vigilance: float, by_rows: bool) -> State:
    x, y, z, r, q, top_down, bottom_up = state
    beta, nodes = 1 / len(x), len(y)
    present, s, available, gain = sat(pattern.sum() / DELTA), sat(5 * y - 3), sat(9 - 10 * z), sat(2 - 20 * r)
    mismatch = sat((vigilance * pattern.sum() - x.sum()) / DELTA - 1)
    choice = jnp.minimum(bottom_up, jnp.outer(1 / (beta + top_down.sum(1)), x)).sum(1)
    excitation = (4 * nodes * y + available * (1 + choice - ETA * jnp.arange(nodes))) ** 4
    gate = (present * sat(10 * q - 8) * s / TAU_W)[:, None]
    expectation = s @ top_down
    return (
        -x + jnp.minimum(pattern, 1 - s.sum() + expectation),
        -y + present * available * jnp.maximum(gain, sat(10 * y - 5)) * excitation / (1 + excitation.sum()),
        -z + present * sat(4 * (z + r * s) - 2),
        -r / TAU_R + 2 * (1 - r) * jnp.maximum(mismatch, 1 - present),
        (1 - q) * s.sum() * gain / TAU_Q - q * (1 - gain),
        gate * jnp.minimum(x - (top_down if by_rows else expectation), 0),
        gate * (x / (beta + x.sum()) - (bottom_up if by_rows else s @ bottom_up)),
    )


def run_jax(patterns: np.ndarray, nodes: int, vigilance: float, by_rows: bool) -> Run:
    field = functools.partial(rates, vigilance=vigilance, by_rows=by_rows)

    def hold(state: State, pattern: jax.Array, duration: float) -> State:
        def step(_: int, s: State) -> State:
            def moved(k: State, by: float) -> State:
                return tuple(x + by * d for x, d in zip(s, k))

            k1 = field(s, pattern)
            k2 = field(moved(k1, STEP / 2), pattern)
            k3 = field(moved(k2, STEP / 2), pattern)
            k4 = field(moved(k3, STEP), pattern)
            return moved(tuple(a + 2 * (b + c) + d for a, b, c, d in zip(k1, k2, k3, k4)), STEP / 6)

        return jax.lax.fori_loop(0, round(duration / STEP), step, state)

    def present(state: State, pattern: jax.Array) -> tuple[State, tuple[jax.Array, jax.Array]]:
        state = hold(state, pattern, 60 * nodes + 100)
        _, y, z, _, q, _, _ = state
        category = jnp.where((y.max() > 0.8) & (q > 0.9), y.argmax(), -1)
        return hold(state, 0 * pattern, GAP), (category, (z > 0.5).sum())

    n = patterns.shape[1]
    blank = np.ones((nodes, n))
    start = (np.zeros(n), np.zeros(nodes), np.zeros(nodes), np.float64(1), np.float64(0), blank, blank / (1 / n + n))
    learn = jax.jit(lambda state, rows: jax.lax.scan(present, state, rows)).lower(start, patterns).compile()
    before = time.process_time()
    end, (categories, resets) = jax.block_until_ready(learn(start, patterns))
    return Run(time.process_time() - before, {"categories": categories, "resets": resets, "templates": end[5]})


def run_dynsim(program: Path, patterns: np.ndarray, parameters: dict[str, float], options: dict[str, str]) -> Run:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "patterns.npy", patterns)
        model = {"model": "art", "options": options, "parameters": {"patterns": 'load("patterns.npy")', **parameters}}
        (folder / "art.yaml").write_text(json.dumps(model))
        # A child of this process would start with its peak memory, so GNU time measures.
        command = ["time", "-f", "%U %S %M", program.resolve(), "simulate", "art.yaml", "--json", "--no-plots"]
        done = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    user, system, kilobytes = map(float, done.stderr.split()[-3:])
    return Run(user + system, json.loads(done.stdout)["results"], kilobytes / 1024)


def noisy_prototypes(random: np.random.Generator, count: int, inputs: int, prototypes: int) -> np.ndarray:
    chosen = (random.random((prototypes, inputs)) < 0.4)[random.integers(prototypes, size=count)]
    return (chosen ^ (random.random((count, inputs)) < 0.02)).astype(float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--dynsim", type=Path, required=True, help="the dynsim binary")
    parser.add_argument("--inputs", type=int, default=100)
    parser.add_argument("--nodes", type=int, default=30)
    parser.add_argument("--patterns", type=int, default=200)
    parser.add_argument("--vigilance", type=float, default=0.7)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    patterns = noisy_prototypes(np.random.default_rng(given.seed), given.patterns, given.inputs, max(1, given.nodes // 2))
    parameters = {"nodes": given.nodes, "vigilance": given.vigilance}

    peers = []
    for name, by_rows in {"learning row by row": True, "as outer products": False}.items():
        peers.append(run_jax(patterns, given.nodes, given.vigilance, by_rows))
        print(f"{'jax.jit, ' + name:34} {peers[-1].seconds:7.2f} s", flush=True)
    best = min(peer.seconds for peer in peers)
    agree = True
    for name, options in {"full presentations": {"rest": "integrate"}, "stopping at rest": {}}.items():
        run = run_dynsim(given.dynsim, patterns, parameters, options)
        same = all(np.allclose(run.results[key], value, rtol=0, atol=1e-6) for peer in peers for key, value in peer.results.items())
        agree &= same
        verdict = f"{best / run.seconds:.2f}x jax.jit" if same else "DIFFERS"
        print(f"{'dynsim, ' + name:34} {run.seconds:7.2f} s  {run.megabytes:4.0f} MB  {verdict}", flush=True)
    longer = run_dynsim(given.dynsim, patterns, parameters | {"epochs": 10}, {})
    print(f"{'dynsim, ten times as long':34} {longer.seconds:7.2f} s  {longer.megabytes:4.0f} MB")
    sys.exit(0 if agree else 1)


if __name__ == "__main__":
    main()
