"""`simulate` as users type it, with all its checks, on additive networks with asymmetric weights."""

import json
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from scipy.integrate import solve_ivp

from . import rk4
from .harness import Bench, Timing, Workloads

DT = 0.05


def simulate(bench: Bench) -> Timing:
    timing = bench.dynsim("simulate", "model.yaml", "--json", "--no-plots")
    return timing._replace(answer=json.loads(timing.answer)["final"]["v"])


def fixed(bench: Bench, neurons: int, steps: int, saved_as: str = "float64") -> None:
    normal, steps = bench.random().standard_normal, bench.scaled(steps)
    weights = (0.9 * normal((neurons, neurons)) / neurons**0.5).astype(saved_as)
    drive, start = normal(neurons), normal(neurons)
    parameters, initial = bench.save(W=weights, I=drive), bench.save(v=start)
    bench.write_model(model="additive", parameters=parameters, initial=initial, time=steps * DT, solver={"dt": DT})

    def run(w: jax.Array, v: jax.Array) -> jax.Array:
        return rk4.jax_loop(lambda s: (w @ jnp.tanh(s[0]) - s[0] + drive,), (v,), DT, steps)[0]

    peer = bench.warm(rk4.compiled(run, weights.astype(float), start))
    bench.compare(f"{neurons:,} neurons, RK4, {saved_as}", simulate(bench), {"jax": peer}, within=1e-9)


def default_solver(bench: Bench) -> None:
    """The network is weakly chaotic, so that it keeps moving."""
    neurons, end, normal = 1000, 100, bench.random().standard_normal
    weights, start = 1.5 * normal((neurons, neurons)) / neurons**0.5, normal(neurons)
    bench.write_model(model="additive", parameters=bench.save(W=weights), initial=bench.save(v=start), time=end)

    def run() -> np.ndarray:
        path = solve_ivp(lambda _, v: weights @ np.tanh(v) - v, (0, end), start, "DOP853", rtol=1e-9, atol=1e-12)
        return path.y[:, -1]

    bench.compare("1,000 neurons, default solver", simulate(bench), {"scipy": bench.warm(run)}, within=1e-7)


def checks(bench: Bench, label: str, end: float, **model: Any) -> None:
    """Time a run with its checks and almost no rows beside the same run without them."""
    bench.write_model(time=end * bench.options.scale, **model)
    checked, plain = bench.in_turns(
        partial(bench.once, bench.program, "simulate", "model.yaml", "--no-plots", "--every", end),
        partial(bench.once, bench.program, "sweep", "model.yaml", "--final", "final.npy"),
    )
    bench.say(f"checks, {label}", f"{checked.cpu / plain.cpu - 1:+.0%} on {plain.cpu:.2f} s")


def network(neurons: int, weights: str) -> dict[str, Any]:
    parameters = {"A": f"normal({neurons}, {neurons})/sqrt({neurons})", "W": weights, "I": f"normal({neurons})"}
    return {"model": "additive", "parameters": parameters, "initial": {"v": f"normal({neurons})"}}


FITZHUGH = {"equations": {"v'": "v - v^3/3 - w + 0.5", "w'": "(v + 0.7 - 0.8*w)/12.5"}, "initial": {"v": -1, "w": 1}}
BACKPROP = {
    "model": "feedforward",
    "parameters": {"inputs": "normal(2000, 64)", "targets": "sin(inputs @ normal(64, 10)/8)", "hidden": 32},
}
SPIKING = {
    "parameters": {"I": "1.2 + 0.5*uniform(100)"},
    "equations": {"v'": "I - v + s", "s'": "-s/2"},
    "initial": {"v": "uniform(100)"},
    "events": [{"when": "v > 1", "set": {"v": 0, "s": "s - 0.002"}}],
}
RK4 = {"solver": {"dt": 0.02}}

WORKLOADS: Workloads = {
    "network-130": partial(fixed, neurons=130, steps=150_000),
    "network-1000": partial(fixed, neurons=1000, steps=4000),
    "network-3000": partial(fixed, neurons=3000, steps=300),
    "network-float32": partial(fixed, neurons=3000, steps=300, saved_as="float32"),
    "network-default": default_solver,
    "checks-oscillator": partial(checks, label="an oscillator", end=2e6, **FITZHUGH),
    "checks-spiking": partial(checks, label="100 spiking neurons", end=2000, **SPIKING),
    "checks-chaos": partial(checks, label="300 chaotic neurons", end=5000, **network(300, "3*A")),
    "checks-network": partial(checks, label="1,000 neurons, RK4", end=100, **network(1000, "0.9*A"), **RK4),
    "checks-rest": partial(checks, label="500 neurons at rest", end=2e4, **network(500, "0.9*A")),
    "checks-energy": partial(checks, label="1,000 with an energy, RK4", end=100, **network(1000, "A + A.T"), **RK4),
    "checks-small": partial(checks, label="8 with an energy, RK4", end=2e5, **network(8, "A + A.T"), **RK4),
    "checks-backprop": partial(checks, label="backpropagation, RK4", end=20, **BACKPROP, **RK4),
}
