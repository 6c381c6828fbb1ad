"""The classical Runge-Kutta method as users of NumPy and JAX write it, over a tuple of arrays."""

from collections.abc import Callable
from typing import Any

import jax

State = tuple[Any, ...]
Field = Callable[[State], State]


def step(field: Field, state: State, dt: float) -> State:
    def moved(rates: State, by: float) -> State:
        return tuple(x + by * rate for x, rate in zip(state, rates))

    k1 = field(state)
    k2 = field(moved(k1, dt / 2))
    k3 = field(moved(k2, dt / 2))
    k4 = field(moved(k3, dt))
    return moved(tuple(a + 2 * (b + c) + d for a, b, c, d in zip(k1, k2, k3, k4)), dt / 6)


def python_loop(field: Field, state: State, dt: float, steps: int) -> State:
    for _ in range(steps):
        state = step(field, state, dt)
    return state


def jax_loop(field: Field, state: State, dt: float, steps: int) -> State:
    return jax.lax.fori_loop(0, steps, lambda _, now: step(field, now, dt), state)


def compiled(function: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    """Compile a call with jax.jit now, and return what makes the call and waits for its result."""
    on_device = jax.tree.map(jax.numpy.asarray, arguments)
    executable = jax.jit(function).lower(*on_device).compile()
    return lambda: jax.device_get(executable(*on_device))


def jitted(field: Field, start: State, dt: float, steps: int) -> Callable[[], State]:
    return compiled(lambda state: jax_loop(field, state, dt, steps), start)
