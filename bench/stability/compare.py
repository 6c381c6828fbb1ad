"""Times dynsim's stability studies against Python. It needs SciPy and JAX.

All times are of the CPU, and the least of a few repeats. dynsim's are of the whole command, without
pictures. JAX's leaves out its import and its compilation.

    python3 bench/stability/compare.py ./dynsim
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp

ROOT = Path(__file__).resolve().parents[2]
REPEATS = 3
DT, STEPS_PER_QR, TIME = 0.01, 30, 30_000  # dynsim adapts its interval, to about 30 of these steps


def timed(*command: object) -> tuple[float, str]:
    """Return the seconds and the output. Status 3 only says that an energy rises."""
    best = float("inf")
    for _ in range(REPEATS):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        if done.returncode not in (0, 3):
            sys.exit(done.stderr)
        best = min(best, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return best, done.stdout


def study(dynsim: Path, folder: Path, *words: object) -> tuple[float, dict[str, Any]]:
    seconds, output = timed(dynsim, *words, "--json", "--no-plots", "--out", folder)
    return seconds, json.loads(output)


def plane_cases(dynsim: Path, folder: Path) -> None:
    peer, _ = timed(sys.executable, "-c", "import scipy.optimize")
    print(f"importing scipy.optimize: {peer:.3f} s")
    for case in json.loads((ROOT / "internal/cases/reference.json").read_text()):
        expect = case["expect"]
        if len(case["equations"]) != 2 or "box" not in expect:
            continue
        model = {
            "parameters": case["parameters"],
            "equations": {f"d{state}/dt": rate for state, rate in case["equations"].items()},
            "region": expect["box"],
        } | ({"energy": expect["energy"]} if "energy" in expect else {})
        path = folder / "model.yaml"
        path.write_text(json.dumps(model))
        line = f"  {case['name']:34}"
        for command in ("equilibria", "lyapunov"):
            seconds, _ = study(dynsim, folder, command, path)
            line += f"  {command} {seconds:.3f} s {peer / seconds:5.1f}x"
        print(line, flush=True)


def lorenz(x: jax.Array) -> jax.Array:
    return jnp.stack([10 * (x[1] - x[0]), x[0] * (28 - x[2]) - x[1], x[0] * x[1] - 8 / 3 * x[2]])


def tangent_rates(z: jax.Array) -> jax.Array:
    """The first row is the state, and the others are its tangent vectors."""
    rate, linear = jax.linearize(lorenz, z[0])
    return jnp.vstack([rate, jax.vmap(linear)(z[1:])])


def rk4(_: int, z: jax.Array) -> jax.Array:
    a = tangent_rates(z)
    b = tangent_rates(z + DT / 2 * a)
    c = tangent_rates(z + DT / 2 * b)
    return z + DT / 6 * (a + 2 * (b + c) + tangent_rates(z + DT * c))


@jax.jit
def jax_spectrum(x: jax.Array) -> jax.Array:
    def stretch(z: jax.Array, _: None) -> tuple[jax.Array, jax.Array]:
        z = jax.lax.fori_loop(0, STEPS_PER_QR, rk4, z)
        q, r = jnp.linalg.qr(z[1:].T)
        return jnp.vstack([z[0], q.T]), jnp.log(jnp.abs(jnp.diag(r)))

    _, logs = jax.lax.scan(stretch, jnp.vstack([x, jnp.eye(3)]), length=round(TIME / DT / STEPS_PER_QR))
    return logs[len(logs) // 10 :].mean(axis=0) / (DT * STEPS_PER_QR)


def spectrum(dynsim: Path, folder: Path) -> None:
    ours, result = study(dynsim, folder, "exponents", ROOT / "examples/lorenz.yaml", "--dt", DT, "--time", TIME)
    compiled, theirs = jax_spectrum.lower(jnp.ones(3)).compile(), float("inf")
    for _ in range(REPEATS):
        start = time.process_time()
        exponents = compiled(jnp.ones(3)).block_until_ready()
        theirs = min(theirs, time.process_time() - start)
    assert jnp.allclose(exponents, jnp.array(result["exponents"]), atol=0.01), (exponents, result["exponents"])
    print(f"Lorenz spectrum, RK4 to t = {TIME}: jax.jit {theirs:.3f} s, dynsim {ours:.3f} s, {theirs / ours:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dynsim", type=Path)
    dynsim = parser.parse_args().dynsim.resolve()
    jax.config.update("jax_enable_x64", True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        plane_cases(dynsim, folder)
        seconds, result = study(dynsim, folder, "equilibria", ROOT / "examples/six-bistable.yaml")
        assert result["complete"]
        print(f"six bistable neurons: {len(result['equilibria'])} equilibria proven in {seconds:.3f} s")
        spectrum(dynsim, folder)


if __name__ == "__main__":
    main()
