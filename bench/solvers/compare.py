"""Work against precision on stiff problems: dynsim's default method, SciPy and SUNDIALS CVODE.

The peers get exact Jacobians, and are timed warm. dynsim is timed both as a whole process, which
reads and compiles the model, and warm. The error is the largest relative one in the final state.
It needs Go, gcc, libsundials-dev, SciPy, SymPy and, for the figure, Matplotlib.

    python3 bench/solvers/compare.py ./dynsim [--figure docs/images/work-precision.png]
"""

import argparse
import ctypes
import json
import os
import resource
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import sympy
from scipy.integrate import solve_ivp

HERE = Path(__file__).resolve().parent
# Each problem has a title, and its atol as a share of rtol.
PROBLEMS = {"hires": ("HIRES", 1e-4), "rober": ("Robertson to t = 1e11", 1e-14), "van_der_pol_mu_1000_stiff": ("Van der Pol, μ = 1000", 1e-3)}
RTOLS = [10.0**-k for k in range(3, 12)]
ERRORS = [1e-4, 1e-6, 1e-8]
SCIPY = ["LSODA", "Radau", "BDF"]

Case = dict[str, Any]
Solver = Callable[[float, float], np.ndarray]  # from rtol and atol to the final state
Curve = list[tuple[float, float]]  # of errors and seconds


def timed(run: Callable[[], np.ndarray]) -> tuple[np.ndarray, float]:
    def cpu() -> float:
        return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))

    times: list[float] = []
    while len(times) < 7 and sum(times) < 0.15:
        before = cpu()
        final = run()
        times.append(cpu() - before)
    return final, min(times)


def peers(name: str, case: Case, folder: Path) -> dict[str, Solver]:
    names, start = list(case["equations"]), [float(case["initial"][state]) for state in case["equations"]]
    x = [sympy.Symbol(f"x[{i}]") for i in range(len(names))]
    rates = [sympy.sympify(rate, dict(zip(names, x)) | case["parameters"]) for rate in case["equations"].values()]
    jacobian = sympy.Matrix(rates).jacobian(x)
    f, slopes = (eval(f"lambda t, x: (x := x.tolist()) and {body}") for body in (rates, jacobian.tolist()))

    def scipy(method: str, rtol: float, atol: float) -> np.ndarray:
        return solve_ivp(f, (0, case["t_end"]), start, method, jac=lambda t, x: np.array(slopes(t, x)), rtol=rtol, atol=atol).y[:, -1]

    def in_c(values: Any) -> str:
        return "".join(f"out[{i}] = {sympy.ccode(value)};" for i, value in enumerate(values))

    macros = [f"-DSIZE={len(x)}", f"-DRATES={in_c(rates)}", f"-DJACOBIAN={in_c(jacobian.T)}"]
    library = folder / f"{name}.so"
    subprocess.run(["gcc", "-O3", "-march=native", "-shared", "-fPIC", *macros, HERE / "cvode.c", "-o", library, "-lsundials_cvode", "-lm"], check=True)
    solve = ctypes.CDLL(str(library)).solve

    def cvode(rtol: float, atol: float) -> np.ndarray:
        state = np.array(start)
        solve(ctypes.c_void_p(state.ctypes.data), *map(ctypes.c_double, (case["t_end"], rtol, atol)))
        return state

    return {method: partial(scipy, method) for method in SCIPY} | {"CVODE": cvode}


def measure(name: str, case: Case, program: Path, folder: Path) -> dict[str, Curve]:
    def dynsim(rtol: float, atol: float) -> np.ndarray:
        equations = {f"{state}'": rate for state, rate in case["equations"].items()}
        model = {key: case[key] for key in ("parameters", "initial")} | {"equations": equations, "time": case["t_end"]}
        (folder / "model.yaml").write_text(json.dumps(model | {"solver": {"rtol": rtol, "atol": atol}}))
        subprocess.run([program, "sweep", "model.yaml", "--final", "final.npy"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return np.load(folder / "final.npy")[0]

    exact = np.array([case["expect"]["final"][state] for state in case["equations"]])
    curves: dict[str, Curve] = {}
    for solver, solve in (peers(name, case, folder) | {"dynsim, process": dynsim}).items():
        for rtol in RTOLS:
            final, seconds = timed(partial(solve, rtol, rtol * PROBLEMS[name][1]))
            error = np.abs(final / exact - 1).max()
            if error > 1:  # the solver gave up
                continue
            curves.setdefault(solver, []).append((error, seconds))
            if solve is dynsim:
                warm = float(subprocess.check_output([folder / "warm", folder / "model.yaml"]))
                curves.setdefault("dynsim, warm", []).append((error, warm))
            if error < min(ERRORS) / 3:
                break
    return curves


def seconds_at(curve: Curve, error: float) -> float:
    """Interpolate between the runs that no other beats in both error and time."""
    best = sorted((e, s) for e, s in curve if not any(e2 < e and s2 <= s for e2, s2 in curve))
    return float(np.exp(np.interp(np.log(error), *np.log(best).T, left=np.inf)))


def draw(results: dict[str, dict[str, Curve]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3.6), layout="constrained")
    for axes, (name, curves) in zip(figure.subplots(1, len(results), sharey=True), results.items()):
        for solver, curve in curves.items():
            style = {"color": "black", "linestyle": "-" if "warm" in solver else "--"} if "dynsim" in solver else {}
            axes.loglog(*np.transpose(curve), marker=".", label=f"SciPy {solver}" if solver in SCIPY else solver, **style)
        axes.set(title=PROBLEMS[name][0], xlabel="relative error at the end")
        axes.invert_xaxis()
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("seconds")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dynsim", type=Path)
    parser.add_argument("--figure", type=Path)
    options = parser.parse_args()
    cases = {case["name"]: case for case in json.loads((HERE / "../../internal/cases/reference.json").read_text())}
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["go", "build", "-o", f"{folder}/warm", "./warm"], cwd=HERE, check=True)
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        results = {name: measure(name, cases[name], options.dynsim.resolve(), Path(folder)) for name in PROBLEMS}
    for name, curves in results.items():
        for error in ERRORS:
            at = {solver: seconds_at(curve, error) for solver, curve in curves.items()}
            best, process, warm = min(SCIPY, key=at.__getitem__), at["dynsim, process"], at["dynsim, warm"]
            print(
                f"{PROBLEMS[name][0]:22} error {error:.0e}  process {1e3 * process:5.1f} ms, {at[best] / process:4.1f}x {best}"
                f"  warm {1e3 * warm:5.2f} ms, {at[best] / warm:4.0f}x {best}, {at['CVODE'] / warm:4.1f}x CVODE"
            )
    if options.figure:
        draw(results, options.figure)


if __name__ == "__main__":
    main()
