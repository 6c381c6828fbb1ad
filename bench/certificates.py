"""Proofs for whole networks beside CVXPY and a simple formula, and their Lyapunov exponents beside JAX."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from . import rk4
from .harness import Bench, Workloads
from .rk4 import State
from .stability import study

DT, STEPS_PER_QR, EXPONENTS = 0.1, 40, 20


def write_network(bench: Bench, W: np.ndarray, start: np.ndarray, bias: np.ndarray | None = None) -> None:
    arrays = bench.save(W=W, I=np.zeros(len(W)) if bias is None else bias, v=start)
    initial = {"v": arrays.pop("v")}
    bench.write_model(parameters=arrays, equations={"dv/dt": "-v + W @ tanh(v) + I"}, initial=initial)


def cvxpy_margin(W: np.ndarray) -> float:
    """Bisect, to 0.2%, for the largest gain g at which some diagonal P makes P (1/g - W) positive definite."""
    import cvxpy as cp  # only this workload needs it

    n = len(W)
    weights, slack, leak = cp.Variable(n, nonneg=True), cp.Variable(), cp.Parameter()
    product = cp.diag(weights) @ W
    matrix = leak * cp.diag(weights) - (product + product.T) / 2
    problem = cp.Problem(cp.Maximize(slack), [cp.sum(weights) == n, matrix >> slack * np.eye(n)])
    low, high = np.linalg.eigvals(W).real.max(), np.linalg.eigvalsh((W + W.T) / 2).max()
    while high > 1.002 * low:
        leak.value = (low + high) / 2
        problem.solve(solver=cp.SCS, warm_start=True)
        low, high = (low, leak.value) if slack.value > 0 else (leak.value, high)
    return 1 / high


def margin(bench: Bench) -> None:
    for n in (20, 100):
        W = 0.7 * bench.random().standard_normal((n, n)) / n**0.5
        write_network(bench, W, np.zeros(n))
        ours, peer = study(bench, "lyapunov", "model.yaml", "--no-regions"), bench.warm(partial(cvxpy_margin, W))
        found = ours.answer["global"]["margin"]
        note = f"margin {found:.4f} against {peer.answer:.4f}"
        bench.compare(f"margin of {n} neurons", ours._replace(answer=found), {"cvxpy": peer}, 0.01 * found, note)


def radius_by_slopes(W: np.ndarray, rest: np.ndarray) -> float:
    """The radius within which the distance to the rest falls, with one sector for each neuron and one multiplier."""
    unit, best = np.eye(len(W)), 0.0
    for radius in np.arange(0.05, 8, 0.05):
        offsets = np.linspace(-radius, radius, 400)[:, None]
        slopes = (np.tanh(rest + offsets) - np.tanh(rest)) / offsets
        A, B = W * (slopes.max(0) + slopes.min(0)) / 2 - unit, W * np.ptp(slopes, axis=0) / 2
        if all(np.linalg.eigvalsh(A + A.T + B @ B.T / e + e * unit).max() >= 0 for e in (0.1, 0.2, 0.3, 0.45, 0.6)):
            break
        best = radius
    return best


def radius(bench: Bench) -> None:
    """Memories with asymmetric noise in their weights."""
    rng = bench.random()
    for n in (8, 20, 100, 300):
        patterns = np.sign(rng.standard_normal((max(2, n // 25), n)))
        W = 3 * patterns.T @ patterns / n + 0.4 * rng.standard_normal((n, n)) / n**0.5
        bias, rest = 0.1 * rng.standard_normal(n), 3 * patterns[0]
        for _ in range(300):
            rest = W @ np.tanh(rest) + bias
        write_network(bench, W, rest, bias)
        ours, simple = study(bench, "lyapunov", "model.yaml"), radius_by_slopes(W, rest)
        (region,) = (r for r in ours.answer["regions"] if np.allclose(r["equilibrium"]["v"], rest, atol=1e-5))
        found, escape = region["radius"], region["escape"]["distance"]
        shares = f"{found / simple:.1f} times that by slopes, {found / escape:.0%} of the way to an escape"
        bench.say(f"radius at {n} neurons", f"{found:.2f}: {shares}; {ours.cpu:.2f} s in all")
        if not simple <= found <= escape:
            bench.fail(f"the radius {found} is not between {simple} and {escape}")


def jax_exponents(W: jax.Array, v: jax.Array, tangents: jax.Array, time: float) -> jax.Array:
    def rates(state: State) -> State:
        v, tangents = state
        y = jnp.tanh(v)
        both = W @ jnp.column_stack([y, (1 - y**2)[:, None] * tangents])  # one pass over the weights
        return both[:, 0] - v, both[:, 1:] - tangents

    def stretch(state: State, _: None) -> tuple[State, jax.Array]:
        v, tangents = rk4.jax_loop(rates, state, DT, STEPS_PER_QR)
        q, r = jnp.linalg.qr(tangents)
        return (v, q), jnp.log(jnp.abs(jnp.diag(r)))

    _, logs = jax.lax.scan(stretch, (v, jnp.linalg.qr(tangents)[0]), length=round(time / DT / STEPS_PER_QR))
    return jnp.sort(logs[len(logs) // 10 :].mean(axis=0), descending=True) / (DT * STEPS_PER_QR)


def network_spectrum(bench: Bench) -> None:
    n, time, rng = 1000, 40 * bench.scaled(5), bench.random()
    W, v = 2 * rng.standard_normal((n, n)) / n**0.5, rng.standard_normal(n)
    write_network(bench, W, v)
    arrays = (jnp.array(x) for x in (W, v, rng.standard_normal((n, EXPONENTS))))
    peer = bench.warm(rk4.compiled(partial(jax_exponents, time=time), *arrays))
    for label, flags in (("the same steps", ("--dt", DT)), ("its default steps", ())):
        ours = study(bench, "exponents", "model.yaml", "--count", EXPONENTS, "--time", time, *flags)
        ours = ours._replace(answer=ours.answer["exponents"])
        bench.compare(f"20 exponents of 1,000, {label}", ours, {"jax": peer}, 0.5 / time**0.5)


WORKLOADS: Workloads = {"margin": margin, "radius": radius, "network-spectrum": network_spectrum}
