"""The core workloads beside the best of NumPy, JAX, heyoka, Boost.odeint and hand-written C++."""

from functools import partial

from ..harness import Bench, Workloads
from . import cpeers, pypeers
from .problems import PROBLEMS, write_model

PEERS = cpeers.PEERS | pypeers.PEERS


def compare(name: str, bench: Bench) -> None:
    work = PROBLEMS[name](bench.random(), bench.options.scale)
    runs = {peer: PEERS[peer](work) for peer in bench.options.peers}
    peers = {peer: bench.warm(run) for peer, run in runs.items() if run}
    if not peers:
        bench.fail(f"none of the chosen peers can run {name}")
        return
    ours = bench.final_states(*write_model(bench, work))
    activations = ours.answer[:, : work.starts.shape[1]]
    # Over thousands of periods, adaptive methods drift apart in phase.
    bench.compare(name, ours._replace(answer=activations), peers, within=1e-4 if work.tolerance else 1e-7)


WORKLOADS: Workloads = {name: partial(compare, name) for name in PROBLEMS}
