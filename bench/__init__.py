"""Time dynsim beside its peers, and check that all give the same answer."""

import os

# Libraries size their pools of threads as they load, so the process is held to one core before any of them is imported.
CORES = sorted(os.sched_getaffinity(0))
os.sched_setaffinity(0, CORES[-1:])
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["JAX_ENABLE_X64"] = "1"
os.environ["JAX_PLATFORMS"] = "cpu"
for override in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they would slow NumPy
    os.environ.pop(override, None)
