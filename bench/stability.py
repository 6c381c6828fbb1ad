"""The stability studies, without pictures, beside SciPy and JAX."""

import json
import sys

import jax
import jax.numpy as jnp

from . import rk4
from .harness import ROOT, Bench, Timing, Workloads, reference_cases
from .rk4 import State

DT, STEPS_PER_QR = 0.01, 30  # dynsim adapts its interval, to about 30 of these steps


def study(bench: Bench, *arguments: object) -> Timing:
    timing = bench.dynsim(*arguments, "--json", "--no-plots")
    return timing._replace(answer=json.loads(timing.answer))


def plane_proofs(bench: Bench) -> None:
    """A whole study of each plane model, against the time that SciPy needs before it can start."""
    peer = {"importing scipy.optimize": bench.process(sys.executable, "-c", "import scipy.optimize").cpu}
    for name, case in reference_cases().items():
        expect = case["expect"]
        if len(case["equations"]) != 2 or "box" not in expect:
            continue
        energy = {"energy": expect["energy"]} if "energy" in expect else {}
        equations = {f"d{state}/dt": rate for state, rate in case["equations"].items()}
        bench.write_model(parameters=case["parameters"], equations=equations, region=expect["box"], **energy)
        for command in ("equilibria", "lyapunov"):
            bench.row(f"{name}, {command}", study(bench, command, "model.yaml").cpu, peer)


def six_bistable(bench: Bench) -> None:
    ours = study(bench, "equilibria", ROOT / "examples/six-bistable.yaml")
    bench.say("six bistable neurons", f"{len(ours.answer['equilibria'])} equilibria in {ours.cpu:.3f} s")
    if not ours.answer["complete"]:
        bench.fail("the equilibria of six bistable neurons are not proven to be all")


def lorenz(x: jax.Array) -> jax.Array:
    return jnp.stack([10 * (x[1] - x[0]), x[0] * (28 - x[2]) - x[1], x[0] * x[1] - 8 / 3 * x[2]])


def tangent_rates(state: State) -> State:
    """The first row is the point, and the others are its tangent vectors."""
    (z,) = state
    rate, linear = jax.linearize(lorenz, z[0])
    return (jnp.vstack([rate, jax.vmap(linear)(z[1:])]),)


def jax_spectrum(x: jax.Array, time: float) -> jax.Array:
    def stretch(z: jax.Array, _: None) -> tuple[jax.Array, jax.Array]:
        (z,) = rk4.jax_loop(tangent_rates, (z,), DT, STEPS_PER_QR)
        q, r = jnp.linalg.qr(z[1:].T)
        return jnp.vstack([z[0], q.T]), jnp.log(jnp.abs(jnp.diag(r)))

    _, logs = jax.lax.scan(stretch, jnp.vstack([x, jnp.eye(3)]), length=round(time / DT / STEPS_PER_QR))
    return logs[len(logs) // 10 :].mean(axis=0) / (DT * STEPS_PER_QR)


def spectrum(bench: Bench) -> None:
    time = bench.scaled(30_000)
    peer = bench.warm(rk4.compiled(lambda x: jax_spectrum(x, time), jnp.ones(3)))
    ours = study(bench, "exponents", ROOT / "examples/lorenz.yaml", "--dt", DT, "--time", time)
    # Averages over two chaotic runs agree only as the square root of their length.
    within = 0.01 / bench.options.scale**0.5
    bench.compare(
        f"Lorenz spectrum to t = {time}", ours._replace(answer=ours.answer["exponents"]), {"jax": peer}, within
    )


WORKLOADS: Workloads = {"plane-proofs": plane_proofs, "six-bistable": six_bistable, "spectrum": spectrum}
