"""Time dynsim beside its peers. The exit status is 1 if answers disagree or a workload cannot run."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from . import (
    art,
    certificates,
    cores,
    equilibria,
    delays,
    diagrams,
    go,
    learning,
    peers,
    phase,
    simulate,
    small,
    solvers,
    stability,
    startup,
    structure,
    survey,
    sweep,
    wide,
    xpp,
)
from .harness import ROOT, Bench, Options, Workloads, build

SUITES: dict[str, Workloads] = {
    suite.__name__.removeprefix("bench."): suite.WORKLOADS
    for suite in (
        peers,
        simulate,
        wide,
        structure,
        small,
        startup,
        cores,
        sweep,
        solvers,
        delays,
        stability,
        equilibria,
        certificates,
        phase,
        diagrams,
        art,
        learning,
        xpp,
        go,
        survey,
    )
}


def words(text: str) -> list[str]:
    return text.split(",")


def path(text: str) -> Path:
    return Path(text).resolve()


def parse() -> Options:
    listing = "\n".join(f"  {suite:10} {' '.join(workloads)}" for suite, workloads in SUITES.items())
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description=__doc__,
        epilog=f"suites and their workloads:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", default=list(SUITES), metavar="NAME", help="a suite or a workload (default: all)")
    add("--dynsim", type=path, metavar="FILE", help="the binary to time (default: build this tree)")
    add("--seed", type=int, default=1, metavar="N", help="changes the random data")
    add("--scale", type=float, default=1.0, metavar="X", help="multiplies the work")
    add("--repeats", type=int, default=3, metavar="N", help="each time is the least of so many runs (default: 3)")
    add("--peers", type=words, default=list(peers.PEERS), metavar="A,B", help=f"peers: some of {','.join(peers.PEERS)}")
    add("--examples", type=words, default=[], metavar="A,B", help="xpp: only these of XPPAUT's examples")
    add("--figure", type=path, metavar="FILE", help="solvers: draw work against precision")
    options = Options(**vars(parser.parse_args()))
    if unknown := set(options.names).difference(SUITES, *SUITES.values()):
        parser.error(f"no suite or workload is named {', '.join(sorted(unknown))}; there are\n{listing}")
    if unknown := set(options.peers).difference(peers.PEERS):
        parser.error(f"no peer is named {', '.join(sorted(unknown))}; there are {', '.join(peers.PEERS)}")
    if not options.scale > 0 or options.repeats < 1 or options.seed < 0:
        parser.error("--scale and --repeats must be positive, and --seed must not be negative")
    return options


def run(workloads: Workloads, program: Path, options: Options) -> list[str]:
    """Return the names of the workloads that fail."""
    failed = []
    for name, workload in workloads.items():
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(program, Path(folder), options)
            try:
                workload(bench)
            except (ImportError, OSError, subprocess.SubprocessError) as error:
                bench.fail(f"{name} cannot run: {error} {getattr(error, 'stderr', None) or ''}")
        if bench.failed:
            failed.append(name)
    return failed


def main() -> None:
    options, began, failed = parse(), time.monotonic(), []
    with tempfile.TemporaryDirectory() as folder:
        program = options.dynsim or build(ROOT / "cmd/dynsim", Path(folder))
        for suite, workloads in SUITES.items():
            chosen = {name: work for name, work in workloads.items() if {suite, name} & set(options.names)}
            if chosen:
                print(f"== {suite}", flush=True)
                failed += run(chosen, program, options)
    print(f"== seed {options.seed}, scale {options.scale:g}, {time.monotonic() - began:.0f} s in all")
    if failed:
        sys.exit(f"FAILED: {', '.join(failed)}")


main()
