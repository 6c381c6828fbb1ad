"""Measure dynsim sweep: its peak memory, the cost of durable chunks, and two cores against one.

usage: python3 bench/sweep/compare.py ./dynsim

Each time is the least of the repeats, and the commands that are compared take turns.
Run it on a quiet Linux machine with at least two cores and 2 GB of free disk.
"""

import argparse
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PAIR = """
parameters: {W: [[0.3, 1.4], [1.4, 0.3]], I: 0.05}
equations: {dv/dt: -v + W @ tanh(v) + I}
initial: {v: [0, 0]}
time: 8
solver: {dt: 0.02}
"""
NEURON = """
parameters: {I: 0.5, tau: 12.5}
equations: {dv/dt: v - v^3/3 - w + I, dw/dt: (v + 0.7 - 0.8*w) / tau}
initial: {v: -1, w: 1}
time: 200
"""


def pair(runs: int) -> list[str]:
    """Very short runs, of 400 steps each, where the cost of a row shows most."""
    return ["pair.yaml", "--vary=v[0]=-2:2:1000", f"--vary=v[1]=-2:2:{runs // 1000}"]


STUDIES = {
    "1e6 runs of 400 RK4 steps": pair(10**6),
    "1e5 adaptive FitzHugh-Nagumo runs": ["neuron.yaml", "--vary=I=0:2:400", "--vary=tau=5:20:250"],
}
FINAL, CHUNKED = ["--final=final.npy"], ["--table=npy", "--no-plots"]


@dataclass
class Cost:
    cpu: float
    wall: float
    megabytes: float


def sweep(program: Path, arguments: list[str], cores: int) -> Cost:
    allowed = sorted(os.sched_getaffinity(0))[-cores:]
    began = time.perf_counter()
    process = subprocess.Popen(
        [program, "sweep", *arguments],
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"dynsim sweep {arguments} failed")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - began, usage.ru_maxrss / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dynsim", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    program = options.dynsim.resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("pair.yaml").write_text(PAIR)
        Path("neuron.yaml").write_text(NEURON)
        for runs in (10**5, 10**6, 10**7):
            cost = sweep(program, [*pair(runs), "--table=npy"], 2)
            print(f"peak memory at {runs:.0e} runs, with the plot: {cost.megabytes:.0f} MB", flush=True)
        for name, study in STUDIES.items():
            ways = [(FINAL, 1), (CHUNKED, 1), (CHUNKED, 2)]
            rounds = [[sweep(program, study + flags, cores) for flags, cores in ways] for _ in range(options.repeats)]
            final, chunked, _ = (min(c.cpu for c in costs) for costs in zip(*rounds))
            _, one, two = (min(c.wall for c in costs) for costs in zip(*rounds))
            print(
                f"{name}: --final {final:.2f}s and chunks {chunked:.2f}s of CPU ({chunked / final - 1:+.1%});",
                f"two cores are {one / two:.2f}x one",
                flush=True,
            )


if __name__ == "__main__":
    main()
