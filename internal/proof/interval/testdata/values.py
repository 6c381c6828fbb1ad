"""Print the two floats that bracket each elementary function at seeded arguments: values.py COUNT > values.txt"""

import math
import random
import sys
from collections.abc import Callable

import mpmath as mp

mp.mp.prec = 2400  # enough to tell tanh(x) from x at the smallest float
FUNCTIONS: dict[str, Callable[[mp.mpf], mp.mpf]] = {
    name: getattr(mp, name) for name in "exp expm1 log log1p sin cos tan atan sinh cosh tanh atanh erf sigmoid".split()
}
for order in (0, 1, 4):
    FUNCTIONS[f"exprel{order}"] = lambda x, n=order: mp.hyp1f1(n + 1, n + 2, x) / (n + 1)
FUNCTIONS["pow2.7"] = lambda x: x ** mp.mpf(2.7)
EDGES = [5e-324, 1e-300, 0.29, 0.3466, 0.414, 1 - 2**-53, 1 + 2**-52, math.pi / 2, math.pi, 36.1, 709.7, 710.4, 745.0]


def main() -> None:
    rng = random.Random(1)
    for name, function in FUNCTIONS.items():
        drawn = [rng.choice([rng.random(), rng.uniform(0, 45), 10 ** rng.uniform(-12, 6)]) for _ in range(int(sys.argv[1]))]
        for x in [sign * size for size in EDGES + drawn for sign in (1, -1)]:
            y = function(mp.mpf(x))
            if isinstance(y, mp.mpf) and abs(y) < sys.float_info.max:
                near = float(y)
                lo = near if near <= y else math.nextafter(near, -math.inf)
                hi = near if near >= y else math.nextafter(near, math.inf)
                print(name, x, lo, hi)


if __name__ == "__main__":
    main()
