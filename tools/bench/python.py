"""Races the Python package against NumPy, on one core and with an empty cache of kernels.

Each row alternates the two in short rounds from the first call on, so xd's time includes its warm-up and its compiles.
The ratio is NumPy's total time over xd's. Every result is checked.
"""

import argparse
import math
import os
import time
from collections.abc import Callable
from typing import Any

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # before either library counts the cores
os.environ["XD_CACHE"] = "0"

import numpy as np
from numpy.typing import NDArray

import xd

Function = Callable[..., NDArray[Any]]
FUNCTIONS: dict[str, tuple[Function, Function]] = {
    "matmul": (np.matmul, xd.matmul),
    "solve": (np.linalg.solve, xd.solve),
    "inv": (np.linalg.inv, xd.inv),
    "cholesky": (np.linalg.cholesky, xd.cholesky),
}
ORDERS = range(3, 13)
ROUNDS = 20


def operands(name: str, shape: tuple[int, ...], dtype: str, rng: np.random.Generator) -> list[NDArray[Any]]:
    n = shape[-1]
    a = rng.standard_normal(shape)
    if name == "matmul":
        arrays = [a, rng.standard_normal(shape)]
    elif name == "cholesky":
        arrays = [a @ a.swapaxes(-1, -2) + np.eye(n)]
    else:  # well conditioned, and with its rows in an order that needs pivoting
        dominant = (a + 2 * n * np.eye(n))[..., rng.permutation(n), :]
        arrays = [dominant] if name == "inv" else [dominant, rng.standard_normal((*shape[:-1], 1))]
    return [np.ascontiguousarray(x, dtype) for x in arrays]


def seconds_of(function: Function, arrays: list[NDArray[Any]], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        function(*arrays)
    return time.perf_counter() - start


def race(name: str, arrays: list[NDArray[Any]], seconds: float) -> float:
    """Return NumPy's time over xd's, for as many calls as take NumPy about `seconds`."""
    theirs, ours = FUNCTIONS[name]
    expected = theirs(*arrays)
    calls = math.ceil(seconds / ROUNDS / (seconds_of(theirs, arrays, 5) / 5))
    rounds = [(seconds_of(theirs, arrays, calls), seconds_of(ours, arrays, calls)) for _ in range(ROUNDS)]
    tolerance = 1000 * np.finfo(expected.dtype).eps
    np.testing.assert_allclose(ours(*arrays), expected, rtol=tolerance, atol=tolerance)
    return sum(first for first, _ in rounds) / sum(second for _, second in rounds)


def cpu_name() -> str:
    with open("/proc/cpuinfo") as lines:
        return next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), "this CPU")


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev bench python", description=__doc__)
    parser.add_argument("--items", type=int, default=2000, help="the matrices in a stack")
    parser.add_argument("--seconds", type=float, default=0.5, help="NumPy's time in each row")
    parser.add_argument("--dtype", choices=["float64", "float32"], default="float64")
    parser.add_argument("--only", choices=list(FUNCTIONS), help="race one function")
    options = parser.parse_args()
    if options.items < 1:
        parser.error("--items must be at least 1")
    rng = np.random.default_rng()
    print(f"xd {xd.__version__} against NumPy {np.__version__} on {cpu_name()}: {options.items} of {options.dtype}")
    print(f"{'n':<9}" + "".join(f"{n:6}" for n in ORDERS) + "  mean least one 4x4")
    for name in [options.only] if options.only else FUNCTIONS:
        shapes = [(4, 4), *((options.items, n, n) for n in ORDERS)]
        single, *ratios = (race(name, operands(name, shape, options.dtype, rng), options.seconds) for shape in shapes)
        mean = math.prod(ratios) ** (1 / len(ratios))
        print(f"{name:<9}" + "".join(f"{x:6.2f}" for x in [*ratios, mean, min(ratios)]) + f"{single:8.2f}", flush=True)


if __name__ == "__main__":
    main()
