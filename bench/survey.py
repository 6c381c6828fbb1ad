"""Every command on every bundled example, with its defaults, once each as whole processes."""

import re
from functools import partial
from pathlib import Path

from .harness import ROOT, Bench, Workloads

COMMANDS = "show simulate equilibria lyapunov exponents phase attractors prc bifurcations sweep".split()
LIMIT, TIMEOUT = 3, 120  # seconds
SLOWEST = 3
# A command that finds nothing has still taken its time, so its exit status is printed and not raised.
REPORT_STATUS = f'timeout {TIMEOUT} "$@" > /dev/null; echo $?'
REFUSED, TIMED_OUT = 2, 124  # the first is for a model to which the command does not apply


def flags_for(command: str, example: Path) -> list[list[str]]:
    """Two commands need a range. They get those that the example suggests, and a sweep otherwise gets a few seeds."""
    if command not in ("bifurcations", "sweep"):
        return [[]]
    suggested = re.findall(rf"dynsim {command} (?:\S+\.yaml )?(--[^`\n]+)", example.read_text())
    return [flags.split() for flags in suggested] or ([["--vary", "seed=1,2,3,4"]] if command == "sweep" else [])


def survey(command: str, bench: Bench) -> None:
    times = []
    for example in sorted((ROOT / "examples").glob("*.yaml")):
        for flags in flags_for(command, example):
            timing = bench.once("sh", "-c", REPORT_STATUS, "sh", bench.program, command, example, *flags)
            if int(timing.answer) == TIMED_OUT:
                bench.fail(f"{command} {example.stem} does not finish in {TIMEOUT} s")
            if int(timing.answer) != REFUSED:
                times.append((timing.cpu, example.stem))
    bench.say(command, f"{sum(seconds for seconds, _ in times):6.2f} s for {len(times)} runs")
    for rank, (seconds, name) in enumerate(sorted(times, reverse=True)):
        if rank < SLOWEST or seconds > LIMIT:
            bench.say(f"  {name}", f"{seconds:6.2f} s" + (f", over {LIMIT} s" if seconds > LIMIT else ""))


WORKLOADS: Workloads = {f"all-{command}": partial(survey, command) for command in COMMANDS}
