"""What every workload needs: to time a function or a process, to call dynsim, to check answers and to print a row."""

import json
import os
import resource
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import CORES

ROOT = Path(__file__).resolve().parents[1]
SCRIPTS = ROOT / "bench/scripts"
ENERGY_RISES = 3  # this exit status of dynsim is a verdict, and no failure

Run = Callable[[], Any]  # a peer that is ready to start, and returns its answer
Workloads = dict[str, Callable[["Bench"], None]]


class Options(NamedTuple):
    names: list[str]
    dynsim: Path | None
    seed: int
    scale: float
    repeats: int
    peers: list[str]
    examples: list[str]
    figure: Path | None


class Timing(NamedTuple):
    cpu: float
    wall: float
    answer: Any  # what a function returned, or what a process printed


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Let the processes that start within use so many cores.

    They inherit the cores. Setting them in the child would take a fork of all of Python, at the child's cost.
    """
    os.sched_setaffinity(0, CORES[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, CORES[-1:])


def build(package: Path, folder: Path) -> Path:
    with on_cores(len(CORES)):
        subprocess.run(["go", "build", "-o", folder, "."], cwd=package, check=True)
    return folder / package.name


def reference_cases() -> dict[str, dict[str, Any]]:
    return {case["name"]: case for case in json.loads((ROOT / "internal/fixture/cases/reference.json").read_text())}


def _time(run: Run, who: int) -> Timing:
    before, began = resource.getrusage(who), time.perf_counter()
    answer = run()
    wall, after = time.perf_counter() - began, resource.getrusage(who)
    return Timing(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall, answer)


def _duration(seconds: float) -> str:
    return f"{1000 * seconds:6.2f} ms" if seconds < 0.1 else f"{seconds:6.3f} s "


@dataclass
class Bench:
    """The surroundings of one workload. Processes run in its folder, which starts empty."""

    program: Path
    folder: Path
    options: Options
    failed: bool = False

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.options.seed)

    def scaled(self, count: float) -> int:
        return max(1, round(count * self.options.scale))

    def save(self, **arrays: ArrayLike) -> dict[str, str]:
        """Write the arrays, and return for each the expression that loads it in a model."""
        for name, array in arrays.items():
            np.save(self.folder / f"{name}.npy", array)
        return {name: f'load("{name}.npy")' for name in arrays}

    def write_model(self, **keys: Any) -> None:
        (self.folder / "model.yaml").write_text(json.dumps(keys, indent=1))

    def once(self, *command: object, cores: int = 1, timeout: float | None = None) -> Timing:
        """Time one whole process."""
        words = [str(word) for word in command]

        def run() -> str:
            done = subprocess.run(
                words, cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=timeout
            )
            if done.returncode != ENERGY_RISES or command[0] != self.program:
                done.check_returncode()
            return done.stdout

        with on_cores(cores):
            return _time(run, resource.RUSAGE_CHILDREN)

    def in_turns(self, *measures: Callable[[], Timing]) -> list[Timing]:
        """Return the least times of each. Slow runs vary little and get fewer repeats, and brief ones get more."""
        repeats = self.options.repeats
        timings: list[list[Timing]] = [[] for _ in measures]
        for done in range(1, 7 * repeats + 1):
            for measure, own in zip(measures, timings):
                own.append(measure())
            spent = min(sum(timing.cpu for timing in own) for own in timings)
            if spent > repeats * (2 if done < repeats else 0.05):
                break
        return [Timing(min(t.cpu for t in own), min(t.wall for t in own), own[-1].answer) for own in timings]

    def warm(self, run: Run) -> Timing:
        return self.in_turns(partial(_time, run, resource.RUSAGE_SELF))[0]

    def process(self, *command: object) -> Timing:
        return self.in_turns(partial(self.once, *command))[0]

    def dynsim(self, *arguments: object) -> Timing:
        return self.process(self.program, *arguments)

    def final_states(self, *flags: str) -> Timing:
        """Time dynsim when it only integrates model.yaml. The answer has a row for each start."""
        timing = self.dynsim("sweep", "model.yaml", *flags, "--final", "final.npy")
        return timing._replace(answer=np.load(self.folder / "final.npy"))

    def megabytes(self, *arguments: object, cores: int = 1) -> float:
        """Return dynsim's peak memory. A child of Python would inherit Python's peak, so GNU time stands between."""
        self.once("time", "--format=%M", "--output=kilobytes", self.program, *arguments, cores=cores)
        return int((self.folder / "kilobytes").read_text()) * 1024 / 1e6

    def fail(self, message: str) -> None:
        self.failed = True
        print(f"FAILED: {message}", flush=True)

    def check(self, what: str, answer: ArrayLike, expected: ArrayLike, within: float) -> None:
        gap = np.abs(np.subtract(answer, expected, dtype=float)).max()
        if not gap <= within:
            self.fail(f"{what} differs by {gap:.1e}, where {within:.0e} is allowed")

    def say(self, label: str, text: str) -> None:
        print(f"{label:42} {text}".rstrip(), flush=True)

    def row(self, label: str, seconds: float, others: Mapping[str, float], note: str = "") -> None:
        """Print dynsim's time, its speed over that of the fastest other, and the times of all others."""
        ranked = sorted(others, key=others.__getitem__)
        times = ", ".join(f"{name} {_duration(others[name]).strip()}" for name in ranked)
        self.say(label, f"{_duration(seconds)} {others[ranked[0]] / seconds:7.2f}x {times}{note and '; '}{note}")

    def compare(self, label: str, ours: Timing, peers: Mapping[str, Timing], within: float, note: str = "") -> None:
        """Print a row of CPU times, and check dynsim's answer against that of every peer."""
        self.row(label, ours.cpu, {name: peer.cpu for name, peer in peers.items()}, note)
        for name, peer in peers.items():
            self.check(f"{label}: {name}", ours.answer, peer.answer, within)
