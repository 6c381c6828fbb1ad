"""Long runs of Debian's xppaut examples in dynsim and in XPPAUT.

Both programs run the same file once, as whole processes, and write the same rows. Each run is lengthened
until XPPAUT needs about a second. The rows are not compared, as many of these long runs are chaotic or noisy.
"""

import math
import re
import statistics
import subprocess
from pathlib import Path

from .harness import Bench, Workloads

EXAMPLES = Path("/usr/share/doc/xppaut/examples/ode")


def cpu_seconds(bench: Bench, *command: object) -> float | None:
    """Return None if the command fails or takes more than a minute."""
    try:
        return bench.once(*command, timeout=60).cpu
    except subprocess.SubprocessError:
        return None


def stride_of(text: str, steps: int) -> int:
    """XPPAUT's adaptive methods ignore nout, and write a row every dt."""
    return 1 if re.search(r"(?im)^@.*\bmeth\w*=[gqsc582]", text) else steps // 1000


def time_xppaut(bench: Bench, text: str, steps: int, dt: float) -> float | None:
    """Return None if XPPAUT stops early, as it does when a solution outgrows its bound."""
    stride = stride_of(text, steps)
    options = f"@ total={steps * dt:.12g},nout={stride},trans=0,maxstor={steps // stride + 100},bound=1e15"
    (bench.folder / "m.ode").write_text(f"{text}\n{options}\ndone\n")
    output = bench.folder / "output.dat"
    output.unlink(missing_ok=True)
    seconds = cpu_seconds(bench, "xppaut", "m.ode", "-silent")
    return seconds if output.exists() and output.read_bytes().count(b"\n") >= steps // stride else None


def compare(bench: Bench, path: Path) -> float | None:
    """Return the ratio, or None for a file that dynsim does not read or XPPAUT does not finish."""
    text = re.split(r"(?im)^d(?:one)?\s*$", path.read_text("latin-1"))[0]
    text = re.sub(r"(?im)^set (.*\\\n)*.*", "", text)
    dt = float(["0.05", *re.findall(r"(?im)^@.*\bdt=([^\s,]+)", text)][-1])
    if cpu_seconds(bench, bench.program, "show", path) is None:
        return None
    steps, target = 1000, bench.options.scale
    theirs = time_xppaut(bench, text, steps, dt)
    while theirs is not None and theirs < target / 2:
        steps *= min(30, round(target / max(theirs, 1e-3)))
        theirs = time_xppaut(bench, text, steps, dt)
    if theirs is None:
        bench.say(path.stem, "XPPAUT does not finish a long run")
        return None
    every = stride_of(text, steps) * dt
    ours = cpu_seconds(bench, bench.program, "simulate", "m.ode", "--no-plots", "--every", every) or math.inf
    bench.row(
        f"{path.stem}, {steps:,} steps", ours, {"xppaut": theirs}, "dynsim does not finish" if ours == math.inf else ""
    )
    return theirs / ours


def examples(bench: Bench) -> None:
    paths = [EXAMPLES / f"{name}.ode" for name in bench.options.examples] or sorted(EXAMPLES.glob("*.ode"))
    results = [compare(bench, path) for path in paths]
    ratios = [ratio for ratio in results if ratio is not None]
    if not ratios:
        bench.fail(f"no example in {EXAMPLES} runs in both programs")
        return
    bench.say(f"median of {len(ratios)}", f"{statistics.median(ratios):.1f}x xppaut")


WORKLOADS: Workloads = {"xpp": examples}
