"""Benchmarks of the Go API, which print their own figures."""

from functools import partial

from . import CORES
from .harness import ROOT, Bench, Workloads


def benchmarks(bench: Bench, package: str, pattern: str, cores: int) -> None:
    flags = ["-run=^$", f"-bench={pattern}", f"-benchtime={bench.options.scale:f}s", f"-cpu={cores}"]
    output = bench.once("go", "test", "-C", ROOT / package, *flags, cores=len(CORES)).answer
    for line in output.splitlines():
        if line.startswith("Benchmark"):
            name, _iterations, *figures = line.split()
            bench.say(name.removeprefix("Benchmark"), " ".join(figures))


WORKLOADS: Workloads = {
    "go-function": partial(benchmarks, package="ode", pattern="GoFunction", cores=1),
    "go-loop": partial(benchmarks, package="ode", pattern="Gains", cores=1),
    "explore": partial(benchmarks, package="explore", pattern="Slider", cores=len(CORES)),
    "explore-memory": partial(benchmarks, package="explore", pattern="ThousandMoves", cores=len(CORES)),
}
