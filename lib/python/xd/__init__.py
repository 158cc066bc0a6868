"""NumPy's matmul, solve, inv and cholesky, for stacks of small matrices."""

from numpy.linalg import LinAlgError

from . import _threads, _xd
from ._info import Capabilities, Device, Shape, Tier, capabilities, summary
from ._linalg import cholesky, inv, solve
from ._operator import Operator
from ._xd import get_num_threads, last_tier, matmul, set_num_threads, wait

__version__: str = _xd.version
__all__ = [
    "Capabilities",
    "Device",
    "LinAlgError",
    "Operator",
    "Shape",
    "Tier",
    "capabilities",
    "cholesky",
    "get_num_threads",
    "inv",
    "last_tier",
    "matmul",
    "set_num_threads",
    "solve",
    "summary",
    "wait",
]

_threads.register()
