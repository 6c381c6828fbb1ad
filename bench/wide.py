"""Everyday models beside the best of a few simple peers.

`sweep --final` does the peer's job. `simulate --no-plots` also writes the trajectory and checks its error.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from scipy.integrate import solve_ivp

from . import rk4
from .harness import Bench, Run, Workloads
from .rk4 import State

DT = 0.01
RTOL, ATOL = 1e-9, 1e-12  # for SciPy, as dynsim's defaults are


def fixed_steps(steps: int, method: str = "rk4") -> dict[str, Any]:
    return {"time": steps * DT, "solver": {"method": method, "dt": DT}}


def compare(
    bench: Bench, label: str, runs: dict[str, Run], within: float, summary: Callable[[Any], np.ndarray] = np.ravel
) -> None:
    """Time both commands on model.yaml, and check the summaries of all final states."""
    timings = {name: bench.warm(run) for name, run in runs.items()}
    peers = {name: timing._replace(answer=summary(timing.answer)) for name, timing in timings.items()}
    sweep = bench.final_states()
    bench.compare(f"{label}, sweep", sweep._replace(answer=summary(sweep.answer)), peers, within)
    simulate = bench.dynsim("simulate", "model.yaml", "--no-plots", "--out", ".")
    _time, *last = (bench.folder / "trajectory.csv").read_text().splitlines()[-1].split(",")
    bench.compare(f"{label}, simulate", simulate._replace(answer=summary(np.array(last, float))), peers, within)


def hodgkin_huxley(bench: Bench) -> None:
    current, steps = bench.random().uniform(10, 15), bench.scaled(2e6)
    start = {"V": -65.0, "n": 0.3177, "m": 0.0529, "h": 0.5961}
    equations = {
        "gate(x, opening, closing)": "opening*(1 - x) - closing*x",
        "dV/dt": "I - 120*m^3*h*(V - 50) - 36*n^4*(V + 77) - 0.3*(V + 54.387)",
        "dn/dt": "gate(n, 0.01*(V + 55)/(1 - exp(-(V + 55)/10)), 0.125*exp(-(V + 65)/80))",
        "dm/dt": "gate(m, 0.1*(V + 40)/(1 - exp(-(V + 40)/10)), 4*exp(-(V + 65)/18))",
        "dh/dt": "gate(h, 0.07*exp(-(V + 65)/20), 1/(1 + exp(-(V + 35)/10)))",
    }
    bench.write_model(parameters={"I": current}, equations=equations, initial=start, **fixed_steps(steps))

    def gate(x: jax.Array, opening: jax.Array, closing: jax.Array) -> jax.Array:
        return opening * (1 - x) - closing * x

    def field(state: State) -> State:
        v, n, m, h = state
        return (
            current - 120 * m**3 * h * (v - 50) - 36 * n**4 * (v + 77) - 0.3 * (v + 54.387),
            gate(n, 0.01 * (v + 55) / (1 - jnp.exp(-(v + 55) / 10)), 0.125 * jnp.exp(-(v + 65) / 80)),
            gate(m, 0.1 * (v + 40) / (1 - jnp.exp(-(v + 40) / 10)), 4 * jnp.exp(-(v + 65) / 18)),
            gate(h, 0.07 * jnp.exp(-(v + 65) / 20), 1 / (1 + jnp.exp(-(v + 35) / 10))),
        )

    compare(bench, "Hodgkin-Huxley", {"jax": rk4.jitted(field, tuple(start.values()), DT, steps)}, within=1e-5)


def asymmetric(bench: Bench, neurons: int, steps: int) -> None:
    normal, steps = bench.random().standard_normal, bench.scaled(steps)
    # Stronger weights would bring chaos, and answers that cannot be compared.
    weights, drive, start = 0.9 * normal((neurons, neurons)) / neurons**0.5, normal(neurons), normal(neurons)
    bench.write_model(
        parameters=bench.save(W=weights, I=drive),
        equations={"dv/dt": "-v + W @ tanh(v) + I"},
        initial=bench.save(v=start),
        **fixed_steps(steps),
    )

    def arrays(state: State) -> State:
        return (weights @ jnp.tanh(state[0]) - state[0] + drive,)

    def scalars(state: State) -> State:
        outputs = [jnp.tanh(v) for v in state]
        return tuple(sum(w * y for w, y in zip(row, outputs)) - v + i for row, v, i in zip(weights, state, drive))

    runs: dict[str, Run] = {"jax": rk4.jitted(arrays, (start,), DT, steps)}
    if neurons < 10:
        runs["jax on scalars"] = rk4.jitted(scalars, tuple(start), DT, steps)
    compare(bench, f"{neurons:,} asymmetric neurons", runs, within=1e-7)


def decay(bench: Bench) -> None:
    """Many of the states sink to subnormal numbers, which are slow on most processors."""
    steps, start = bench.scaled(200_000), bench.random().uniform(0.5, 1, 1000)
    rates = np.geomspace(1e-3, 50, len(start))
    bench.write_model(
        parameters=bench.save(k=rates),
        equations={"dv/dt": "-k*v - v^3"},
        initial=bench.save(v=start),
        **fixed_steps(steps),
    )
    peer = rk4.jitted(lambda s: (-rates * s[0] - s[0] ** 3,), (start,), DT, steps)
    compare(bench, "1,000 decaying states", {"jax": peer}, within=1e-9)


def noise(bench: Bench) -> None:
    """Double wells by Euler-Maruyama steps. Each program has its own random numbers, so mean squares are compared."""
    steps, start, sigma = bench.scaled(25_000), np.zeros(4000), 0.5
    bench.write_model(
        equations={"dv/dt": "v - v^3"},
        initial=bench.save(v=start),
        noise={"v": sigma},
        seed=bench.options.seed,
        **fixed_steps(steps, "euler"),
    )

    def step(v: Any, normal: Any) -> Any:
        return v + DT * (v - v * v * v) + sigma * DT**0.5 * normal

    def with_jax(v: jax.Array) -> jax.Array:
        key = jax.random.key(bench.options.seed)
        return jax.lax.fori_loop(
            0, steps, lambda i, v: step(v, jax.random.normal(jax.random.fold_in(key, i), v.shape)), v
        )

    def with_numpy() -> np.ndarray:
        v, random = start, bench.random()
        for _ in range(steps):
            v = step(v, random.standard_normal(len(v)))
        return v

    runs = {"jax": rk4.compiled(with_jax, start), "numpy": with_numpy}
    five_standard_errors = 0.06
    compare(bench, "4,000 noisy states", runs, five_standard_errors, summary=lambda v: np.mean(np.square(v)))


def with_resets(
    rate: Callable[[np.ndarray], Any],
    above: Callable[[np.ndarray], float],
    reset: Callable[[np.ndarray], np.ndarray],
    start: np.ndarray,
    end: float,
) -> dict[str, Run]:
    """SciPy stops where `above` turns positive, and starts again from the state that `reset` gives."""

    def event(_: float, x: np.ndarray) -> float:
        return above(x)

    vars(event).update(terminal=True, direction=1)

    def run(method: str) -> np.ndarray:
        t, x = 0.0, start
        while True:
            part = solve_ivp(lambda _, x: rate(x), (t, end), x, method, events=event, rtol=RTOL, atol=ATOL)
            if not part.t_events[0].size:
                return part.y[:, -1]
            t, x = part.t[-1], reset(part.y[:, -1])

    return {f"scipy {method}": partial(run, method) for method in ("DOP853", "LSODA")}


def izhikevich(bench: Bench) -> None:
    current, end = bench.random().uniform(10, 15), bench.scaled(10_000)
    bench.write_model(
        parameters={"I": current},
        equations={"dv/dt": "0.04*v^2 + 5*v + 140 - u + I", "du/dt": "0.02*(0.2*v - u)"},
        initial={"v": -65, "u": -13},
        events=[{"when": "v > 30", "set": {"v": -65, "u": "u + 8"}}],
        time=end,
    )

    def rate(x: np.ndarray) -> tuple[float, float]:
        v, u = x.tolist()
        return 0.04 * v**2 + 5 * v + 140 - u + current, 0.02 * (0.2 * v - u)

    runs = with_resets(rate, lambda x: x[0] - 30, lambda x: np.array([-65, x[1] + 8]), np.array([-65.0, -13.0]), end)
    compare(bench, "Izhikevich neuron", runs, within=1e-2)  # a spike magnifies a slight drift in phase


def population(bench: Bench) -> None:
    random, end = bench.random(), bench.scaled(20)
    drive, start = random.uniform(1.2, 2, 100), random.uniform(0, 1, 100)
    bench.write_model(
        parameters=bench.save(I=drive),
        equations={"dv/dt": "I - v"},
        initial=bench.save(v=start),
        events=[{"when": "v > 1", "set": {"v": 0}}],
        time=end,
    )
    runs = with_resets(lambda v: drive - v, lambda v: v.max() - 1, lambda v: np.where(v == v.max(), 0, v), start, end)
    compare(bench, "100 integrate-and-fire neurons", runs, within=1e-5)


WORKLOADS: Workloads = {
    "hodgkin-huxley": hodgkin_huxley,
    "asymmetric-3": partial(asymmetric, neurons=3, steps=4_000_000),
    "asymmetric-17": partial(asymmetric, neurons=17, steps=1_000_000),
    "decay": decay,
    "noise": noise,
    "izhikevich": izhikevich,
    "population": population,
}
