"""Times dynsim's basin picture against JAX, and its portrait against SciPy with Matplotlib.

All run on one core, and each figure is the least CPU time of a few repeats. dynsim is timed as a
whole process, with its picture and tables. JAX only integrates, warm, and labels and draws nothing.

    python3 bench/phase/compare.py ./dynsim
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "peers"))

from compare import timed  # that of bench/peers, which also pins this process to one core

import numpy as np
import pypeers
from workloads import WORKLOADS

REPEATS = 5


def process(*command: object) -> float:
    return timed(lambda: subprocess.run([str(word) for word in command], check=True, capture_output=True), REPEATS)[0]


def basins(dynsim: Path, folder: Path, seed: int) -> None:
    work = WORKLOADS["basins"](np.random.default_rng(seed), 1.0)
    side = round(len(work.starts) ** 0.5)
    reach = 2 * side / (side - 1)  # so that the middles of the cells are the workload's starts
    model = {
        "parameters": {"W": work.weights.tolist(), "I": work.drive.tolist()},
        "equations": {"dv/dt": "-v + W @ tanh(v) + I"},
        "initial": {"v": [0, 0]},
        "region": {"v": [-reach, reach]},
    }
    (folder / "basins.yaml").write_text(json.dumps(model))
    peer, final = timed(pypeers.jax(work), 3)
    own = process(dynsim, "attractors", folder / "basins.yaml", "--grid", side, "--out", folder)
    labels = np.loadtxt(folder / "basins.csv", delimiter=",", skiprows=1).T.ravel()
    clear = np.abs(final.sum(axis=1)) > 1  # the others have not yet left the saddle when JAX stops
    wrong = np.count_nonzero(labels[clear] != (final[clear].sum(axis=1) > 0))
    print(f"basins    jax {peer:.3f}s  dynsim {own:.3f}s  dynsim is {peer / own:.1f}x  ({wrong} of {clear.sum()} labels differ)")


def portrait(dynsim: Path, folder: Path) -> None:
    peer = process(sys.executable, HERE / "portrait.py", folder / "peer.png")
    own = process(dynsim, "phase", HERE.parents[1] / "examples/two-neurons.yaml", "--out", folder)
    print(f"portrait  scipy {peer:.3f}s  dynsim {own:.3f}s  dynsim is {peer / own:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dynsim", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        basins(options.dynsim.resolve(), Path(folder), options.seed)
        portrait(options.dynsim.resolve(), Path(folder))


if __name__ == "__main__":
    main()
