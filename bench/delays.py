"""Delays: a whole-brain network beside Numba and C++ with a ring buffer, and Mackey-Glass beside XPPAUT."""

import ctypes
import math
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numba
import numpy as np

from .harness import Bench, Workloads
from .peers.cpeers import FLAGS

PAIRS, DT, LONGEST = 80, 0.1, 25.0  # in milliseconds
RING = 256  # steps

Peer = Callable[[int], np.ndarray]  # from a number of steps to the final state


@numba.njit(fastmath=True)
def rates(x: np.ndarray, coupling: np.ndarray) -> np.ndarray:
    k = np.empty(2 * PAIRS)
    for i in range(PAIRS):
        e, n = x[i], x[PAIRS + i]
        k[i] = (-e + (1 - e) / (1 + np.exp(-1.5 * (16 * e - 12 * n + coupling[i] + 1 - 3)))) / 2.5
        k[PAIRS + i] = (-n + (1 - n) / (1 + np.exp(-1.5 * (15 * e - 3 * n - 3)))) / 3.75
    return k


@numba.njit(fastmath=True)
def taps(weights: np.ndarray, delays: np.ndarray, offset: float) -> tuple[np.ndarray, np.ndarray]:
    """Return how many steps back each connection reads, and its weight spread over a cubic Hermite piece."""
    back = np.floor(offset - delays / DT)
    s = offset - delays / DT - back
    basis = ((1 + 2 * s) * (1 - s) ** 2, DT * s * (1 - s) ** 2, s * s * (3 - 2 * s), DT * s * s * (s - 1))
    return back.astype(np.int32), np.stack(basis, axis=2) * weights.reshape(PAIRS, PAIRS, 1)


@numba.njit(fastmath=True)
def gather(ring: np.ndarray, back: np.ndarray, spread: np.ndarray, step: int) -> np.ndarray:
    coupling = np.empty(PAIRS)
    for i in range(PAIRS):
        total = 0.0
        for j in range(PAIRS):
            a, b, w = (step + back[i, j]) & (RING - 1), (step + back[i, j] + 1) & (RING - 1), spread[i, j]
            total += w[0] * ring[j, a, 0] + w[1] * ring[j, a, 1] + w[2] * ring[j, b, 0] + w[3] * ring[j, b, 1]
        coupling[i] = total
    return coupling


@numba.njit(fastmath=True)
def with_numba(start: np.ndarray, weights: np.ndarray, delays: np.ndarray, steps: int) -> np.ndarray:
    x, ring = start.copy(), np.zeros((PAIRS, RING, 2))
    ring[:, :, 0] = x[:PAIRS].reshape(PAIRS, 1)
    middle, end = taps(weights, delays, 0.5), taps(weights, delays, 1.0)
    first = gather(ring, *end, -1)
    for step in range(steps):
        k1 = rates(x, first)
        ring[:, step % RING, 0], ring[:, step % RING, 1] = x[:PAIRS], k1[:PAIRS]
        half, first = gather(ring, *middle, step), gather(ring, *end, step)
        k2 = rates(x + DT / 2 * k1, half)
        k3 = rates(x + DT / 2 * k2, half)
        x += DT / 6 * (k1 + 2 * (k2 + k3) + rates(x + DT * k3, first))
    return x


def with_cpp(folder: Path) -> Callable[..., np.ndarray]:
    source = Path(__file__).with_suffix(".cpp")
    subprocess.run(["g++", *FLAGS, f"-DNEURONS={PAIRS}", "-c", source, "-o", "d.o"], cwd=folder, check=True)
    subprocess.run(["g++", "-shared", "d.o", "-o", "d.so", "-lm"], cwd=folder, check=True)
    function = ctypes.CDLL(f"{folder}/d.so").wilson_cowan

    def run(start: np.ndarray, weights: np.ndarray, delays: np.ndarray, steps: int, finer: float = 1) -> np.ndarray:
        x, ring = start.copy(), RING << math.ceil(math.log2(finer))
        pointers = (ctypes.c_void_p(a.ctypes.data) for a in (x, weights, delays))
        function(*pointers, ctypes.c_double(DT / finer), ctypes.c_long(round(steps * finer)), ctypes.c_long(ring))
        return x

    return run


def whole_brain(bench: Bench) -> None:
    random, steps = bench.random(), bench.scaled(100_000)
    weights, delays = random.random((PAIRS, PAIRS)) * 2 / PAIRS, random.uniform(1, LONGEST, (PAIRS, PAIRS))
    start = 0.2 * random.random(2 * PAIRS)
    cpp = partial(with_cpp(bench.folder), start, weights, delays)
    peers: dict[str, Peer] = {"numba": partial(with_numba, start, weights, delays), "cpp": cpp}

    def write(steps: int) -> None:
        bench.write_model(
            parameters=bench.save(W=weights, D=delays),
            equations={
                "coupling": "sum(W*delay(E[None, :], D), axis=1)",
                "dE/dt": "(-E + (1 - E)*sigmoid(1.5*(16*E - 12*I + coupling + 1 - 3)))/2.5",
                "dI/dt": "(-I + (1 - I)*sigmoid(1.5*(15*E - 3*I - 3)))/3.75",
            },
            initial=bench.save(E=start[:PAIRS], I=start[PAIRS:]),
            time=steps * DT,
            solver={"method": "rk4", "dt": DT},
        )

    # Errors are compared over an opening, since a long run may be chaotic.
    opening = round(4 * LONGEST / DT)
    write(opening)
    exact = bench.final_states("--dt", str(DT / 16)).answer[0]
    errors = {name: np.abs(peer(opening) - exact).max() for name, peer in peers.items()}
    error = np.abs(bench.final_states().answer[0] - exact).max()
    bench.check("the opening", error, 0, 1.5 * min(errors.values()))

    default_error = np.abs(bench.final_states("--method", "auto").answer[0] - exact).max()
    bench.check("the opening, by default", default_error, 0, 1e-6 * np.abs(exact).max())
    finer = next(f for f in np.arange(1, 16, 0.1) if np.abs(cpp(opening, f) - exact).max() <= default_error)

    write(steps)
    ours = bench.final_states()
    times = {name: bench.warm(partial(peer, steps)).cpu for name, peer in peers.items()}
    note = f"errors {error:.0e} and {min(errors.values()):.0e}"
    bench.row(f"{PAIRS} Wilson-Cowan pairs, {PAIRS**2} delays", ours.cpu, times, note)
    default = bench.final_states("--method", "auto")
    bench.row("  default solver", default.cpu, times, f"error {default_error:.0e}")
    as_exact = {"cpp": bench.warm(partial(cpp, steps, finer)).cpu}
    bench.row("  default solver, at equal error", default.cpu, as_exact, f"cpp with dt = {DT / finer:.3f}")
    sweep = ("sweep", "model.yaml", "--final", "final.npy")
    memory = [bench.megabytes(*sweep, "--time", factor * steps * DT) for factor in (1, 10)]
    bench.say("  memory, and at ten times the length", "{:.0f} MB, {:.0f} MB".format(*memory))


def mackey_glass(bench: Bench) -> None:
    """Both are whole processes. XPPAUT takes RK4 steps and writes 1,001 rows."""
    end, dt = 1000 * bench.scaled(50), 0.05
    (bench.folder / "model.ode").write_text(
        "z=delay(x,17)\nx'=0.2*z/(1+z^10)-0.1*x\nx(0)=1.2\ninit x=1.2\n"
        f"@ total={end},dt={dt},nout={round(end / dt / 1000)},delay=18,bounds=1e9\ndone\n"
    )
    equations = {"z": "delay(x, 17)", "dx/dt": "0.2*z/(1 + z^10) - 0.1*x"}
    bench.write_model(equations=equations, initial={"x": 1.2}, time=end, solver={"dt": dt})
    simulate = ("simulate", "model.yaml", "--every", end / 1000, "--columns", "x", "--no-plots", "--out", ".")
    theirs = {"xppaut": bench.process("xppaut", "model.ode", "-silent").cpu}
    bench.row(f"Mackey-Glass, {end / dt:.0e} steps", bench.final_states().cpu, theirs)
    bench.row("  simulate, default solver, with its checks", bench.dynsim(*simulate, "--method", "auto").cpu, theirs)
    bench.row("  simulate, same steps, with its checks", bench.dynsim(*simulate).cpu, theirs)
    rows = np.loadtxt(bench.folder / "trajectory.csv", delimiter=",", skiprows=1)
    early = rows[:, 0] <= 100  # the run is chaotic, and XPPAUT's error is 4e-4 after two delays
    bench.check("Mackey-Glass: xppaut", rows[early], np.loadtxt(bench.folder / "output.dat")[: early.sum()], 1e-2)


WORKLOADS: Workloads = {"whole-brain": whole_brain, "mackey-glass": mackey_glass}
