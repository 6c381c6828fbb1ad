"""Times dynsim against XPPAUT on long runs of Debian's xppaut examples.

Both programs run the same file from the command line and write the same rows. Each run is
lengthened until XPPAUT needs about --seconds; the ratios are of CPU time, start-up included.

    python3 bench/xpp/compare.py ./dynsim [NAME...]
"""

import argparse
import re
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

EXAMPLES = Path("/usr/share/doc/xppaut/examples/ode")


def cpu_seconds(command: list[str], folder: Path) -> float | None:
    """Return None if the command fails or takes more than a minute."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    try:
        subprocess.run(command, cwd=folder, capture_output=True, check=True, timeout=60)
    except subprocess.SubprocessError:
        return None
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def stride_of(text: str, steps: int) -> int:
    """XPPAUT's adaptive methods ignore nout, and write a row every dt."""
    return 1 if re.search(r"(?im)^@.*\bmeth\w*=[gqsc582]", text) else steps // 1000


def time_xppaut(text: str, steps: int, dt: float, folder: Path) -> float | None:
    """Return None if XPPAUT stops early, as it does when a solution outgrows its bound."""
    stride = stride_of(text, steps)
    options = f"@ total={steps * dt:.12g},nout={stride},trans=0,maxstor={steps // stride + 100},bound=1e15"
    (folder / "m.ode").write_text(f"{text}\n{options}\ndone\n")
    output = folder / "output.dat"
    output.unlink(missing_ok=True)
    seconds = cpu_seconds(["xppaut", "m.ode", "-silent"], folder)
    return seconds if output.exists() and output.read_bytes().count(b"\n") >= steps // stride else None


def compare(path: Path, dynsim: Path, target: float, folder: Path) -> float | None:
    text = re.split(r"(?im)^d(?:one)?\s*$", path.read_text("latin-1"))[0]
    text = re.sub(r"(?im)^set (.*\\\n)*.*", "", text)
    dt = float(["0.05", *re.findall(r"(?im)^@.*\bdt=([^\s,]+)", text)][-1])
    if cpu_seconds([str(dynsim), "show", str(path)], folder) is None:
        return None
    steps = 1000
    theirs = time_xppaut(text, steps, dt, folder)
    while theirs is not None and theirs < target / 2:
        steps *= min(30, round(target / max(theirs, 1e-3)))
        theirs = time_xppaut(text, steps, dt, folder)
    if theirs is None:
        print(f"{path.stem:12} XPPAUT does not finish a long run")
        return None
    every = str(stride_of(text, steps) * dt)
    ours = cpu_seconds([str(dynsim), "simulate", "m.ode", "--no-plots", "--every", every], folder)
    ratio = theirs / ours if ours else 0
    print(f"{path.stem:12} {steps:9} steps  XPPAUT {theirs:5.2f} s  dynsim {ours or float('nan'):6.3f} s  {ratio:5.1f}x", flush=True)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dynsim", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seconds", type=float, default=1)
    options = parser.parse_args()
    paths = [EXAMPLES / f"{name}.ode" for name in options.names] or sorted(EXAMPLES.glob("*.ode"))
    with tempfile.TemporaryDirectory() as folder:
        results = [compare(path, options.dynsim.resolve(), options.seconds, Path(folder)) for path in paths]
    ratios = [ratio for ratio in results if ratio is not None]
    print(f"median of {len(ratios)}: {statistics.median(ratios):.1f}x")


if __name__ == "__main__":
    main()
