"""Writes functions.json: each function of the table at a few points, with its slopes, by mpmath in 40 digits."""

import json
import operator
from collections.abc import Callable
from pathlib import Path

import mpmath as mp

mp.mp.dps = 40
ANY = [-2.75, -0.625, 0.03125, 0.875, 4.5]
OTHER = [1.25, -1.5, 0.375, 3.5, -0.25]
POSITIVE = [0.03125, 0.375, 0.875, 2.75, 11.5]
UNIT = [-0.875, -0.25, 0.03125, 0.5, 0.9375]
ORDERS = [0, 1, 2, 0, 5]
TIED = [-2.75, -1.5, 0.375, 0.875, -0.25]

# A list of whole numbers is an argument that has no slope, and one that never changes is a constant.
FUNCTIONS: dict[str, tuple[Callable[..., mp.mpf], list[list[float]]]] = {
    **{name: (getattr(mp, name), [ANY]) for name in "exp expm1 sin cos tan atan sinh cosh tanh sigmoid erf erfc floor".split()},
    **{name: (getattr(mp, name), [POSITIVE]) for name in ("sqrt", "log", "log1p")},
    **{name: (getattr(mp, name), [ORDERS, POSITIVE]) for name in ("besselj", "bessely")},
    **{name: (getattr(operator, name), [ANY, OTHER]) for name in ("add", "sub", "mul")},
    **{name: (getattr(operator, name), [ANY, TIED]) for name in ("lt", "le", "eq", "ne")},
    "roughlog2": (lambda x: mp.frexp(x)[1] + 2 * mp.frexp(x)[0] - 2, [POSITIVE]),
    "div": (operator.truediv, [ANY, OTHER]),
    "pow": (mp.power, [POSITIVE, ANY]),
    "neg": (operator.neg, [ANY]),
    "abs": (abs, [ANY]),
    "square": (lambda x: x * x, [ANY]),
    "lgamma": (mp.loggamma, [POSITIVE]),
    "polygamma": (lambda x, n: mp.psi(int(n), x), [POSITIVE, [1] * 5]),
    "poisson": (lambda mean, u: next(k for k in range(99) if mp.gammainc(k + 1, mean, regularized=True) >= u), [POSITIVE, [0.99, 0.5, 0.75, 0.25, 0.9]]),
    "atanh": (mp.atanh, [UNIT]),
    "min": (min, [ANY, OTHER]),
    "max": (max, [ANY, OTHER]),
    "if": (lambda c, a, b: a if c else b, [[0, 1, 0, 2, -1], ANY, OTHER]),
    "exprel": (lambda x, n: mp.quad(lambda s: s**n * mp.exp(s * x), [0, 1]), [ANY, [1] * 5]),
}
JUMPS = {"roughlog2", "floor", "lt", "le", "eq", "ne", "poisson"}


def slope(name: str, point: tuple[float, ...], k: int) -> float:
    if name in JUMPS or isinstance(point[k], int):
        return 0.0
    function = FUNCTIONS[name][0]
    return float(mp.diff(lambda x: function(*point[:k], x, *point[k + 1 :]), point[k]))


def row(name: str) -> dict[str, list]:
    function, arguments = FUNCTIONS[name]
    points = list(zip(*arguments))
    return {
        "arguments": arguments,
        "values": [float(function(*map(mp.mpf, point))) for point in points],
        "slopes": [[slope(name, point, k) for point in points] for k in range(len(arguments))],
    }


lines = (f"{json.dumps(name)}: {json.dumps(row(name))}" for name in sorted(FUNCTIONS))
Path(__file__).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
