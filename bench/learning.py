"""The gradient flow of backpropagation beside jax.jit with jax.grad.

Both take the same RK4 steps from the same weights. JAX gets the faster of two layouts of the data.
`sweep` only integrates, and `simulate` also checks the loss at every step.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from . import rk4
from .harness import Bench, Run, Workloads
from .rk4 import State

DT = 0.01

Arrays = dict[str, np.ndarray]


def with_jax(data: Arrays, weights: Arrays, steps: int, by_columns: bool) -> Run:
    x, d = (jnp.asarray(data[name].T if by_columns else data[name]) for name in ("inputs", "targets"))

    def loss(w: State) -> jax.Array:
        w1, b1, w2, b2 = w
        y = w2 @ jnp.tanh(w1 @ x + b1[:, None]) + b2[:, None] if by_columns else jnp.tanh(x @ w1.T + b1) @ w2.T + b2
        return jnp.sum((d - y) ** 2) / (2 * len(data["inputs"]))

    descend = rk4.jitted(jax.grad(loss), tuple(weights.values()), -DT, steps)
    return lambda: np.concatenate(descend(), axis=None)


def backprop(bench: Bench, inputs: int, hidden: int, outputs: int, rows: int, steps: int) -> None:
    normal, steps = bench.random().standard_normal, bench.scaled(steps)
    x = normal((rows, inputs))
    data = {"inputs": x, "targets": np.sin(x @ normal((inputs, outputs)) / inputs**0.5)}
    weights = {
        "W1": normal((hidden, inputs)) / inputs**0.5,
        "b1": normal(hidden) / 2,
        "W2": normal((outputs, hidden)) / hidden**0.5,
        "b2": np.zeros(outputs),
    }
    layouts = {"jax by rows": False, "jax by columns": True}
    peers = {name: bench.warm(with_jax(data, weights, steps, by_columns)) for name, by_columns in layouts.items()}
    bench.write_model(
        model="feedforward",
        parameters={"hidden": hidden} | bench.save(**data),
        initial=bench.save(**weights),
        solver={"method": "rk4", "dt": DT},
        time=steps * DT,
    )
    label = f"{inputs}-{hidden}-{outputs} on {rows} rows"
    bench.compare(f"{label}, sweep", bench.final_states(), peers, within=1e-9)
    ours = bench.dynsim("simulate", "model.yaml", "--no-plots", "--out", ".")
    learnt = np.concatenate([np.load(bench.folder / f"weights/{name}.npy") for name in weights], axis=None)
    bench.compare(f"{label}, simulate", ours._replace(answer=learnt), peers, within=1e-9)


WORKLOADS: Workloads = {
    "backprop-small": partial(backprop, inputs=2, hidden=8, outputs=1, rows=200, steps=40_000),
    "backprop-large": partial(backprop, inputs=64, hidden=32, outputs=10, rows=2_000, steps=300),
}
