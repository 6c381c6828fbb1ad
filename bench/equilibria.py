"""The equilibria of whole networks: how far the proof reaches, and fixed points beside a batched search in JAX."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from .harness import Bench, Workloads
from .stability import study

NEWTON_STEPS, MODES, FIXED_POINTS = 12, 10, 27


def write_network(bench: Bench, W: np.ndarray, bias: np.ndarray) -> None:
    parameters = bench.save(W=W, I=bias)
    bench.write_model(parameters=parameters, equations={"dv/dt": "-v + W @ tanh(v) + I"}, initial={"v": "I"})


def proven_lists(bench: Bench) -> None:
    """Random networks at gain 3."""
    for n in (12, 14, 16):
        for kind in ("symmetric", "asymmetric"):
            rng = bench.random()
            A = rng.standard_normal((n, n))
            W = 3 * ((A + A.T) / 2**0.5 if kind == "symmetric" else A) / n**0.5
            write_network(bench, W, 0.2 * rng.standard_normal(n))
            ours = study(bench, "equilibria", "model.yaml", "--boxes", 10**7)
            found, boxes = len(ours.answer["equilibria"]), ours.answer["boxes"]
            bench.say(f"{n} neurons, {kind}", f"{found} equilibria in {ours.cpu:.2f} s and {boxes} boxes")
            if not ours.answer["complete"]:
                bench.fail(f"the equilibria of {n} neurons are not proven to be all")


def jax_search(W: np.ndarray, bias: np.ndarray, count: int) -> Callable[[], np.ndarray]:
    """Batched Newton from starts in the leading singular vectors of W, and the eigenvalues of what it finds."""
    n, weights = len(bias), jnp.asarray(W)

    def rates(v: jax.Array) -> jax.Array:
        return weights @ jnp.tanh(v) + bias - v

    def jacobian(v: jax.Array) -> jax.Array:
        return weights * (1 - jnp.tanh(v) ** 2) - jnp.eye(n)

    def newton(v: jax.Array) -> tuple[jax.Array, jax.Array]:
        v = jax.lax.fori_loop(0, NEWTON_STEPS, lambda _, v: v - jnp.linalg.solve(jacobian(v), rates(v)).clip(-1, 1), v)
        return v, jnp.abs(rates(v)).max()

    batched = jax.jit(jax.vmap(newton))
    vectors, values, _ = np.linalg.svd(W)
    draws = np.random.default_rng(0).uniform(-1, 1, (count, MODES)) * (values[:MODES] / values[0]) ** 2
    draws *= np.random.default_rng(1).uniform(0, 2, (count, 1))  # saddles lie at every distance from the origin
    starts = n**0.5 * draws @ vectors[:, :MODES].T
    batched(starts)[0].block_until_ready()

    def run() -> np.ndarray:
        ends, residuals = map(np.asarray, batched(starts))
        roots = ends[residuals < 1e-10]
        roots = roots[np.unique(roots.round(5), axis=0, return_index=True)[1]]
        for root in roots:
            np.linalg.eigvals(W * (1 - np.tanh(root) ** 2) - np.eye(n))
        return roots

    return run


def flip_flop(bench: Bench) -> None:
    """Three bits have 27 fixed points. JAX gets the fewest starts, in powers of two, that find them all."""
    for n in (129, 513):
        rng = bench.random()
        bits = np.kron(np.eye(3), np.ones(n // 3)) * np.sign(rng.standard_normal(n))
        W, bias = 6 * bits.T @ bits / n + 0.3 * rng.standard_normal((n, n)) / n**0.5, 0.02 * rng.standard_normal(n)
        write_network(bench, W, bias)
        ours = study(bench, "equilibria", "model.yaml")
        found = np.array([point["state"]["v"] for point in ours.answer["equilibria"]])
        for count in (64, 128, 256, 512, 1024):
            if len((search := jax_search(W, bias, count))()) >= FIXED_POINTS:
                break
        peer = bench.warm(search)
        bench.row(f"{len(found)} fixed points of {n} units", ours.cpu, {"jax": peer.cpu}, f"JAX finds {len(peer.answer)} from {count} starts")
        if not len(found) == len(peer.answer) == FIXED_POINTS:
            bench.fail(f"of the {FIXED_POINTS} fixed points, dynsim finds {len(found)} and JAX {len(peer.answer)}")
        bench.check("the fixed points", [np.abs(found - root).max(axis=1).min() for root in peer.answer], 0, 1e-8)


WORKLOADS: Workloads = {"proven-lists": proven_lists, "flip-flop": flip_flop}
