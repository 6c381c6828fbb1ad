"""A map of the Arnold tongues of a driven integrate-and-fire neuron, beside JAX."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from .harness import Bench, Workloads

TRANSIENT, END = 50, 100
DT = 0.01  # JAX's. It places spikes to about 1e-4, where dynsim's default places them to about 1e-9
COARSE_DT = 0.1  # at which dynsim, with a cubic interpolant, still agrees with JAX
DEFAULTS = {"I": 1.6, "A": 0.8, "T": 1.0}


@jax.jit
def firing_rates(current: jax.Array, amplitude: jax.Array, period: jax.Array) -> jax.Array:
    """Take RK4 steps, with each spike and its reset interpolated within its step.

    The arguments broadcast, so the drive is computed once for each period, and not for each run.
    """

    def step(carry: tuple[jax.Array, ...], t: jax.Array) -> tuple[tuple[jax.Array, ...], None]:
        v, count, first, last = carry
        start, middle, end = (current + amplitude * jnp.sin(2 * jnp.pi * (t + s * DT) / period) for s in (0, 0.5, 1))
        k1 = start - v
        k2 = middle - (v + DT / 2 * k1)
        k3 = middle - (v + DT / 2 * k2)
        k4 = end - (v + DT * k3)
        new = v + DT / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
        fired, left = new > 1, DT * (new - 1) / (new - v)
        spike = t + DT - left
        counts = fired & (spike >= TRANSIENT)
        first, last = jnp.where(counts & (count == 0), spike, first), jnp.where(counts, spike, last)
        return (jnp.where(fired, new - 1 + left - left**2 / 2, new), count + counts, first, last), None

    zero = jnp.zeros(jnp.broadcast_shapes(current.shape, amplitude.shape, period.shape))
    (_, count, first, last), _ = jax.lax.scan(step, (zero,) * 4, DT * jnp.arange(round(END / DT)))
    return jnp.where(count > 1, (count - 1) / (last - first), 0)


def tongues(bench: Bench, name: str, low: float, high: float) -> None:
    """Vary the amplitude and one more parameter."""
    side = bench.scaled(200)
    bench.write_model(
        parameters=DEFAULTS,
        equations={"dv/dt": "I - v + A*sin(2*pi*t/T)"},
        events=[{"name": "spike", "when": "v > 1", "set": {"v": 0}}],
        time=END,
    )
    values = DEFAULTS | {name: np.linspace(low, high, side)[:, None], "A": np.linspace(0, 1.5, side)}
    arguments = [jnp.asarray(values[key]) for key in DEFAULTS]
    flat = [x.ravel() for x in jnp.broadcast_arrays(*arguments)]
    axes = [0 if x.ndim else None for x in arguments]
    for_each_run = partial(jax.jit(jax.vmap(firing_rates, axes)), *(f if x.ndim else x for f, x in zip(flat, arguments)))
    runs = {"jax, vmap over the runs": for_each_run, "jax, a drive for each period": partial(firing_rates, *arguments)}
    peers = {}
    for label, run in runs.items():
        run().block_until_ready()
        peers[label] = bench.warm(lambda run=run: np.ravel(run()))
    study = [f"--vary={name}={low}:{high}:{side}", f"--vary=A=0:1.5:{side}", f"--transient={TRANSIENT}"]
    measures = ["--measure=rate:spike", "--measure=locking:spike", "--no-states"]
    for solver, flags in {"the default solver": [], f"--dt {COARSE_DT}": [f"--dt={COARSE_DT}"]}.items():
        ours = bench.dynsim("sweep", "model.yaml", *study, *measures, *flags, "--table=npy", "--no-plots", "--out=.")
        for label, peer in peers.items():
            bench.row(f"{side} x {side} tongues over {name} and A", ours.cpu, {label: peer.cpu}, solver)
            # A spike that grazes the threshold, or the end of the run, may be lost to a fixed step.
            gaps = np.abs(np.load(bench.folder / "sweep.npy")[:, 2] - peer.answer)
            bench.check("the rate in 97% of the runs", np.quantile(gaps, 0.97), 0, 1e-3)


WORKLOADS: Workloads = {
    "tongues-period": partial(tongues, name="T", low=0.3, high=3),
    "tongues-input": partial(tongues, name="I", low=1, high=3),
}
