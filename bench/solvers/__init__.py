"""Work against precision on stiff problems: dynsim's default method, SciPy and SUNDIALS CVODE.

The peers get exact Jacobians, and are timed warm. dynsim is timed both as a whole process, which
reads and compiles the model, and warm. The error is the largest relative one in the final state.
"""

import ctypes
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import sympy
from matplotlib.figure import Figure
from scipy.integrate import solve_ivp

from ..harness import Bench, Timing, Workloads, build, reference_cases


class Problem(NamedTuple):
    title: str
    atol_per_rtol: float


HERE = Path(__file__).resolve().parent
PROBLEMS = {
    "hires": Problem("HIRES", 1e-4),
    "rober": Problem("Robertson to t = 1e11", 1e-14),
    "van_der_pol_mu_1000_stiff": Problem("Van der Pol, μ = 1000", 1e-3),
}
RTOLS = [10.0**-k for k in range(3, 12)]
ERRORS = [1e-4, 1e-6, 1e-8]
SCIPY = ["LSODA", "Radau", "BDF"]
PROCESS, WARM = "dynsim, process", "dynsim, warm"

Case = dict[str, Any]
Solver = Callable[[float, float], Timing]  # from rtol and atol to the final state
Curve = list[tuple[float, float]]  # of errors and seconds


def peers(bench: Bench, case: Case) -> dict[str, Solver]:
    names = list(case["equations"])
    start = [float(case["initial"][name]) for name in names]
    x = [sympy.Symbol(f"x[{i}]") for i in range(len(names))]
    rates = [sympy.sympify(rate, dict(zip(names, x)) | case["parameters"]) for rate in case["equations"].values()]
    jacobian = sympy.Matrix(rates).jacobian(x)
    # Python's own floats are several times faster than NumPy's scalars.
    f, slopes = (eval(f"lambda t, x: (x := x.tolist()) and {body}") for body in (rates, jacobian.tolist()))

    def scipy(method: str, rtol: float, atol: float) -> Timing:
        options = {"jac": lambda t, x: np.array(slopes(t, x)), "rtol": rtol, "atol": atol}
        return bench.warm(lambda: solve_ivp(f, (0, case["t_end"]), start, method, **options).y[:, -1])

    def in_c(values: Iterable[sympy.Expr]) -> str:
        return "".join(f"out[{i}] = {sympy.ccode(value)};" for i, value in enumerate(values))

    flags = ["-O3", "-march=native", "-shared", "-fPIC"]
    macros = [f"-DSIZE={len(x)}", f"-DRATES={in_c(rates)}", f"-DJACOBIAN={in_c(jacobian.T)}"]
    library = bench.folder / f"{case['name']}.so"
    bench.once("gcc", *flags, *macros, HERE / "cvode.c", "-o", library, "-lsundials_cvode", "-lm")
    solve = ctypes.CDLL(str(library)).solve

    def cvode(rtol: float, atol: float) -> Timing:
        def run() -> np.ndarray:
            state = np.array(start)
            solve(ctypes.c_void_p(state.ctypes.data), *map(ctypes.c_double, (case["t_end"], rtol, atol)))
            return state

        return bench.warm(run)

    return {method: partial(scipy, method) for method in SCIPY} | {"CVODE": cvode}


def measure(bench: Bench, case: Case, warm_program: Path) -> dict[str, Curve]:
    def dynsim(rtol: float, atol: float) -> Timing:
        bench.write_model(
            parameters=case["parameters"],
            equations={f"{state}'": rate for state, rate in case["equations"].items()},
            initial=case["initial"],
            time=case["t_end"],
            solver={"rtol": rtol, "atol": atol},
        )
        return bench.final_states()

    exact = np.array([case["expect"]["final"][state] for state in case["equations"]])
    solvers = peers(bench, case) | {PROCESS: dynsim}
    curves: dict[str, Curve] = {name: [] for name in (*solvers, WARM)}
    for name, solve in solvers.items():
        for rtol in RTOLS:
            timing = solve(rtol, rtol * PROBLEMS[case["name"]].atol_per_rtol)
            error = np.abs(timing.answer / exact - 1).max()
            if error > 1:  # the solver gave up
                continue
            curves[name].append((error, timing.cpu))
            if name == PROCESS:
                curves[WARM].append((error, float(bench.once(warm_program, "model.yaml").answer)))
            if error < min(ERRORS) / 3:
                break
    return curves


def seconds_at(curve: Curve, error: float) -> float:
    """Interpolate between the runs that no other beats in both error and time."""
    best = sorted((e, s) for e, s in curve if not any(e2 < e and s2 <= s for e2, s2 in curve))
    log_errors, log_seconds = np.log(best).T
    return float(np.exp(np.interp(np.log(error), log_errors, log_seconds, left=np.inf)))


def draw(results: dict[str, dict[str, Curve]], path: Path) -> None:
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    for axes, (name, curves) in zip(figure.subplots(1, len(results), sharey=True), results.items()):
        for solver, curve in curves.items():
            style = {"color": "black", "linestyle": "-" if "warm" in solver else "--"} if "dynsim" in solver else {}
            axes.loglog(
                *np.transpose(curve), marker=".", label=f"SciPy {solver}" if solver in SCIPY else solver, **style
            )
        axes.set(title=PROBLEMS[name].title, xlabel="relative error at the end")
        axes.invert_xaxis()
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("seconds")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=100)


def stiff(bench: Bench) -> None:
    cases, warm_program = reference_cases(), build(HERE / "warm", bench.folder)
    results = {}
    for name, problem in PROBLEMS.items():
        results[name] = measure(bench, cases[name], warm_program)
        for error in ERRORS:
            label = f"{problem.title}, error {error:.0e}"
            at = {solver: seconds_at(curve, error) for solver, curve in results[name].items()}
            if not np.isfinite(at[PROCESS]):
                bench.fail(f"{label}: dynsim does not reach it")
                continue
            best = min(SCIPY, key=at.__getitem__)
            bench.row(label, at[PROCESS], {best: at[best]})
            bench.row("  warm", at[WARM], {"CVODE": at["CVODE"]}, f"{at[best] / at[WARM]:.0f}x {best}")
    if bench.options.figure:
        draw(results, bench.options.figure)


WORKLOADS: Workloads = {"stiff": stiff}
