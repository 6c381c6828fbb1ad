"""The ART equations in dynsim and under jax.jit, both by RK4 steps of 0.25.

JAX makes full presentations, with the learning laws in two equivalent forms, and the faster counts.
dynsim writes its tables too.
"""

import json
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from . import rk4
from .harness import Bench, Run, Workloads
from .rk4 import State

INPUTS, NODES, PATTERNS, VIGILANCE = 100, 30, 200, 0.7
STEP, GAP, ETA, DELTA, TAU_R, TAU_Q, TAU_W = 0.25, 10, 1e-9, 1e-6, 10, 15, 2


def sat(u: jax.Array) -> jax.Array:
    return jnp.clip(u, 0, 1)


def rates(state: State, pattern: jax.Array, by_rows: bool) -> State:
    x, y, z, r, q, top_down, bottom_up = state
    beta, nodes = 1 / len(x), len(y)
    present, s, available, gain = sat(pattern.sum() / DELTA), sat(5 * y - 3), sat(9 - 10 * z), sat(2 - 20 * r)
    mismatch = sat((VIGILANCE * pattern.sum() - x.sum()) / DELTA - 1)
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


def with_jax(patterns: np.ndarray, by_rows: bool) -> Run:
    def hold(state: State, pattern: jax.Array, duration: float) -> State:
        return rk4.jax_loop(partial(rates, pattern=pattern, by_rows=by_rows), state, STEP, round(duration / STEP))

    def present(state: State, pattern: jax.Array) -> tuple[State, tuple[jax.Array, jax.Array]]:
        state = hold(state, pattern, 60 * NODES + 100)
        _, y, z, _, q, _, _ = state
        category = jnp.where((y.max() > 0.8) & (q > 0.9), y.argmax(), -1)
        return hold(state, 0 * pattern, GAP), (category, (z > 0.5).sum())

    def learn(start: State, rows: jax.Array) -> dict[str, jax.Array]:
        (*_, top_down, _), (categories, resets) = jax.lax.scan(present, start, rows)
        return {"categories": categories, "resets": resets, "templates": top_down}

    blank = np.ones((NODES, INPUTS))
    activities = np.zeros(INPUTS), np.zeros(NODES), np.zeros(NODES), np.float64(1), np.float64(0)
    return rk4.compiled(learn, (*activities, blank, blank / (1 / INPUTS + INPUTS)), patterns)


def noisy_prototypes(random: np.random.Generator, count: int, inputs: int, prototypes: int) -> np.ndarray:
    chosen = (random.random((prototypes, inputs)) < 0.4)[random.integers(prototypes, size=count)]
    return (chosen ^ (random.random((count, inputs)) < 0.02)).astype(float)


def art(bench: Bench) -> None:
    patterns = noisy_prototypes(bench.random(), bench.scaled(PATTERNS), INPUTS, NODES // 2)
    parameters = bench.save(patterns=patterns) | {"nodes": NODES, "vigilance": VIGILANCE}
    forms = {"jax by rows": True, "jax by outer products": False}
    peers = {name: bench.warm(with_jax(patterns, by_rows)) for name, by_rows in forms.items()}
    command = "simulate", "model.yaml", "--json", "--no-plots"
    for label, options in {"full presentations": {"rest": "integrate"}, "stopping at rest": {}}.items():
        bench.write_model(model="art", options=options, parameters=parameters)
        ours = bench.dynsim(*command)
        bench.row(label, ours.cpu, {name: peer.cpu for name, peer in peers.items()})
        results = json.loads(ours.answer)["results"]
        for name, peer in peers.items():
            for key, expected in peer.answer.items():
                bench.check(f"{label}: {key} of {name}", results[key], expected, within=1e-6)
    one_epoch = bench.megabytes(*command)
    bench.write_model(model="art", parameters=parameters | {"epochs": 10})
    bench.say("peak memory", f"{one_epoch:.0f} MB, and {bench.megabytes(*command):.0f} MB for ten epochs")


WORKLOADS: Workloads = {"art": art}
