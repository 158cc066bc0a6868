from typing import Any

import numpy as np
from numpy import matmul as matmul  # xd's has the same signature
from numpy.typing import NDArray

from ._info import Capabilities

version: str
solve: np.ufunc
inv: np.ufunc
cholesky: np.ufunc

def bind(matrix: NDArray[Any], on_left: bool, width: int, /) -> object:
    """Bind `matrix` for `matrix @ x` with `width` columns in x, or else `x @ matrix` with `width` rows."""

def apply(bound: object, other: NDArray[Any], result: NDArray[Any], /) -> None:
    """Multiply each item of `other` into `result`. Both are contiguous, have the bound type, and do not overlap."""

def capabilities() -> Capabilities: ...
def summary() -> list[Any]:
    """The rows of xd.summary, with each problem as the text of the trace."""

def wait() -> None: ...
def last_tier() -> str: ...
def get_num_threads() -> int: ...
def set_num_threads(count: int, /) -> None: ...
