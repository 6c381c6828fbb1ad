"""Whole bifurcation diagrams beside AUTO-07p. dynsim finds its own starting points, and only AUTO's runs are timed."""

import json
import math
from dataclasses import dataclass

from .harness import Bench, Timing, Workloads
from .peers.auto import Auto, Model


@dataclass
class Diagram:
    model: Model  # its first parameter is varied, from its value
    end: float
    region: list[list[float]]
    step: float
    longest_period: float


def lecar(phi: float, longest_period: float) -> Diagram:
    rates = {
        "V": "(I - 2*(V + 60) - 8*w*(V + 84) - 2*(1 + tanh((V + 1.2)/18))*(V - 120))/20",
        "w": f"{phi}*((1 + tanh((V - 12)/17.4))/2 - w)*cosh((V - 12)/34.8)",
    }
    return Diagram(Model({"I": -20}, rates, [-70, 0]), 150, [[-90, 60], [0, 1]], 2, longest_period)


def hodgkin_huxley(leak: float) -> Diagram:
    rates = {
        "V": f"I - 120*m^3*h*(V - 50) - 36*n^4*(V + 77) - {leak}*(V + 54.4)",
        "n": "0.01*(V + 55)/(1 - exp(-(V + 55)/10))*(1 - n) - 0.125*exp(-(V + 65)/80)*n",
        "m": "0.1*(V + 40)/(1 - exp(-(V + 40)/10))*(1 - m) - 4*exp(-(V + 65)/18)*m",
        "h": "0.07*exp(-(V + 65)/20)*(1 - h) - h/(1 + exp(-(V + 35)/10))",
    }
    return Diagram(Model({"I": 0}, rates, [-65, 0.32, 0.05, 0.6]), 150, [[-90, 50]] + [[0, 1]] * 3, 2, 1e4)


def ring(neurons: int, bias: float) -> Diagram:
    rates = {f"v{i}": f"{bias * i / neurons} - v{i} - tanh(gain*v{(i - 1) % neurons})" for i in range(neurons)}
    return Diagram(Model({"gain": 0.8}, rates, [0] * neurons), 2, [[-2, 2]] * neurons, 0.1, 1e4)


def come_to_rest(model: Model) -> None:
    from scipy.optimize import fsolve

    def rates(x: list[float]) -> list[float]:
        scope = vars(math) | model.parameters | dict(zip(model.rates, x))
        return [eval(text.replace("^", "**"), scope) for text in model.rates.values()]

    model.start = fsolve(rates, model.start).tolist()


def compare(bench: Bench, name: str, diagram: Diagram) -> float:
    """Return dynsim's speed over AUTO's, and check that it finds all of AUTO's folds of cycles."""
    model = diagram.model
    come_to_rest(model)
    ((parameter, start),) = model.parameters.items()
    ranges = {parameter: (start - diagram.step / 10, diagram.end)}
    auto = Auto(model, bench.folder)

    def by_auto() -> Timing:
        auto.seconds, folds = 0.0, []
        for hopf in [point for point in auto.run(ranges, diagram.step) if point.kind == "hopf"]:
            points = auto.run(ranges, diagram.step, hopf, True, diagram.longest_period)
            # Beside a homoclinic orbit AUTO reports folds that are only rounding.
            folds += [p.parameters[parameter] for p in points if p.kind == "fold of cycles" and p.period < 50]
        return Timing(auto.seconds, auto.seconds, folds)

    bench.write_model(**model.yaml(), region=dict(zip(model.rates, diagram.region)))
    command = ["bifurcations", "model.yaml", "--vary", f"{parameter}={start}:{diagram.end}", "--json", "--no-plots"]
    peer, ours = bench.in_turns(by_auto, lambda: bench.once(bench.program, *command))
    bench.row(name, ours.cpu, {"auto": peer.cpu})
    found = [p["value"] for p in json.loads(ours.answer)["cycle_points"] if p["type"] == "fold of cycles"]
    if missed := [fold for fold in peer.answer if not any(math.isclose(fold, value, rel_tol=1e-5) for value in found)]:
        bench.fail(f"{name}: no fold of cycles at {missed}")
    return peer.cpu / ours.cpu


def diagrams(bench: Bench) -> None:
    random = bench.random()

    def about(value: float) -> float:
        return round(value * random.uniform(0.97, 1.03), 4)

    chosen = {
        "Morris-Lecar, SNIC": lecar(about(0.067), 2000),
        "Morris-Lecar, homoclinic": lecar(about(0.23), 300),
        "Hodgkin-Huxley": hodgkin_huxley(about(0.3)),
        "ring of 11": ring(11, about(0.1)),
    }
    ratios = [compare(bench, name, diagram) for name, diagram in chosen.items()]
    bench.say("geometric mean", f"{math.prod(ratios) ** (1 / len(ratios)):17.2f}x")


WORKLOADS: Workloads = {"bifurcations": diagrams}
