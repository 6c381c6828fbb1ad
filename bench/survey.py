"""Every command on every bundled example, with its defaults, once each as whole processes; and the same at ten times the size."""

import json
import re
from functools import partial
from pathlib import Path

from .harness import ROOT, Bench, Workloads

COMMANDS = "show simulate equilibria lyapunov exponents phase attractors prc bifurcations sweep".split()
LIMIT, TIMEOUT = 3, 120  # seconds
SLOWEST = 3
SIZES = "n", "examples", "hidden"
# A command that finds nothing has still taken its time, so its exit status is printed and not raised.
REPORT_STATUS = f'timeout {TIMEOUT} "$@" > /dev/null; echo $?'
REFUSED, TIMED_OUT = 2, 124  # the first is for a model to which the command does not apply


def flags_for(command: str, example: Path) -> list[list[str]]:
    """Two commands need a range. They get those that the example suggests, and a sweep otherwise gets a few seeds."""
    if command not in ("bifurcations", "sweep"):
        return [[]]
    suggested = re.findall(rf"dynsim {command} (?:\S+\.yaml )?(--[^`\n]+)", example.read_text())
    return [flags.split() for flags in suggested] or ([["--vary", "seed=1,2,3,4"]] if command == "sweep" else [])


def tenfold(bench: Bench, example: Path) -> list[str]:
    """Return the flags for ten times the neurons or rows where a parameter counts them, and else for ten times the time."""
    model = json.loads(bench.once(bench.program, "show", example, "--json").answer)
    for name in SIZES:
        size = model["parameters"].get(name, {}).get("value")
        if isinstance(size, int) and 2**size != model["size"]:  # the n of a master equation is an exponent
            return ["--set", f"{name}={10 * size}"]
    start, end = model["time"]
    return ["--time", f"{start}:{start + 10 * (end - start)}"] if end != start else []


def survey(command: str, larger: bool, bench: Bench) -> None:
    times, limit = [], 10 * LIMIT if larger else LIMIT
    for example in sorted((ROOT / "examples").glob("*.yaml")):
        for flags in flags_for(command, example):
            flags += tenfold(bench, example) if larger else []
            timing = bench.once("sh", "-c", REPORT_STATUS, "sh", bench.program, command, example, *flags)
            if int(timing.answer) == TIMED_OUT and not larger:  # some examples then have a hundred times the work
                bench.fail(f"{command} {example.stem} does not finish in {TIMEOUT} s")
            if int(timing.answer) != REFUSED:
                times.append((timing.cpu, example.stem))
    bench.say(command, f"{sum(seconds for seconds, _ in times):6.2f} s for {len(times)} runs")
    for rank, (seconds, name) in enumerate(sorted(times, reverse=True)):
        if rank < SLOWEST or seconds > limit:
            bench.say(f"  {name}", f"{seconds:6.2f} s" + (f", over {limit} s" if seconds > limit else ""))


WORKLOADS: Workloads = {
    f"{prefix}-{command}": partial(survey, command, larger)
    for prefix, larger in (("all", False), ("tenfold", True))
    for command in COMMANDS
}
