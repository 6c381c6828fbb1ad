"""Large sweeps: their peak memory, the cost of durable chunks, and two cores against one."""

from collections.abc import Callable
from functools import partial

from . import CORES, tongues
from .harness import Bench, Workloads

FINAL, CHUNKED = ["--final=final.npy"], ["--table=npy", "--no-plots"]


def short_runs(bench: Bench, runs: int) -> list[str]:
    """Runs of 400 RK4 steps each, where the cost of a row shows most."""
    bench.write_model(
        parameters={"W": [[0.3, 1.4], [1.4, 0.3]], "I": 0.05},
        equations={"dv/dt": "-v + W @ tanh(v) + I"},
        initial={"v": [0, 0]},
        time=8,
        solver={"dt": 0.02},
    )
    return ["sweep", "model.yaml", "--vary=v[0]=-2:2:1000", f"--vary=v[1]=-2:2:{max(2, runs // 1000)}"]


def adaptive_runs(bench: Bench, runs: int) -> list[str]:
    bench.write_model(
        parameters={"I": 0.5, "tau": 12.5},
        equations={"dv/dt": "v - v^3/3 - w + I", "dw/dt": "(v + 0.7 - 0.8*w) / tau"},
        initial={"v": -1, "w": 1},
        time=200,
    )
    return ["sweep", "model.yaml", "--vary=I=0:2:400", f"--vary=tau=5:20:{max(2, runs // 400)}"]


def memory(bench: Bench) -> None:
    for runs in map(bench.scaled, (1e5, 1e6, 1e7)):
        megabytes = bench.megabytes(*short_runs(bench, runs), "--table=npy", cores=2)
        bench.say(f"{runs:,} short runs, with the plot", f"{megabytes:.0f} MB at the peak")


def chunks(bench: Bench, name: str, study: Callable[[Bench, int], list[str]], runs: int) -> None:
    runs = bench.scaled(runs)
    sweep = partial(bench.once, bench.program, *study(bench, runs))
    final, one, two = bench.in_turns(
        partial(sweep, *FINAL), partial(sweep, *CHUNKED), partial(sweep, *CHUNKED, cores=2)
    )
    bench.row(f"{runs:,} {name} runs in chunks", one.cpu, {"--final": final.cpu}, f"{one.cpu / final.cpu - 1:+.1%}")
    if len(CORES) > 1:
        bench.row("  on two cores", two.wall, {"one core": one.wall}, "wall time")


WORKLOADS: Workloads = {
    "sweep-memory": memory,
    "sweep-short": partial(chunks, name="short", study=short_runs, runs=10**6),
    "sweep-adaptive": partial(chunks, name="adaptive", study=adaptive_runs, runs=10**5),
} | tongues.WORKLOADS
