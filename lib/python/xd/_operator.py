"""A constant matrix that is bound once and applied many times."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _xd

# xd binds a matrix for one type, side and width of the other operand. An Operator keeps so many bindings.
_BINDINGS = 16
# A wider operand is applied in pieces, since xd's sizes are ints.
_MAX_WIDTH = 2**29
# A sparse matrix is bound by way of a dense copy.
_MAX_SPARSE_SIZE = 2**26


class _Sparse(Protocol):
    """A sparse array or matrix of SciPy's."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    def toarray(self) -> NDArray[Any]: ...


def _bind(matrix: NDArray[Any], dtype: np.dtype[Any], on_left: bool, width: int) -> object:
    return _xd.bind(matrix.astype(dtype, copy=False), on_left, width)


class Operator:
    """A copy of a dense or sparse matrix, for `operator @ x` and `x @ operator`.

    The products are those of numpy.matmul, with `x` a vector, a matrix or a stack. But if at least half of a real
    matrix is zeros, they are skipped, and so do not turn an Inf or a NaN of `x` into NaN.
    """

    __array_ufunc__ = None  # makes `array @ operator` call __rmatmul__

    def __init__(self, matrix: ArrayLike | _Sparse) -> None:
        source: Any = matrix
        if hasattr(source, "toarray"):
            if math.prod(source.shape) > _MAX_SPARSE_SIZE:
                raise ValueError(
                    f"a sparse matrix of shape {source.shape} is too large for an Operator, "
                    f"which makes a dense copy of at most {_MAX_SPARSE_SIZE} elements"
                )
            source = source.toarray()
        self._matrix: NDArray[Any] = np.array(source, order="C")
        if self._matrix.ndim != 2:
            raise ValueError(f"an Operator needs a matrix, not an array of shape {self._matrix.shape}")
        if self._matrix.dtype.kind not in "biufc":
            raise TypeError(f"an Operator needs numbers, not {self._matrix.dtype}")
        self._bound: Callable[[np.dtype[Any], bool, int], object] = lru_cache(_BINDINGS)(partial(_bind, self._matrix))

    @property
    def shape(self) -> tuple[int, int]:
        return self._matrix.shape[0], self._matrix.shape[1]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._matrix.dtype

    def __repr__(self) -> str:
        return f"<xd.Operator of shape {self.shape} and type {self.dtype}>"

    def __reduce__(self) -> tuple[type["Operator"], tuple[NDArray[Any]]]:
        return type(self), (self._matrix,)

    def __matmul__(self, x: ArrayLike) -> NDArray[Any]:
        return self._multiply(np.asarray(x), True, None)

    def __rmatmul__(self, x: ArrayLike) -> NDArray[Any]:
        return self._multiply(np.asarray(x), False, None)

    def apply(self, x: ArrayLike, *, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """Return `self @ x`, in `out` if that is given."""
        return self._multiply(np.asarray(x), True, out)

    def _multiply(self, x: NDArray[Any], on_left: bool, out: NDArray[Any] | None) -> NDArray[Any]:
        outer, inner = self.shape if on_left else self.shape[::-1]
        axis = -2 if on_left and x.ndim > 1 else -1  # of x, along which the sums run
        if x.ndim == 0 or x.shape[axis] != inner:
            side = "operator @ x" if on_left else "x @ operator"
            raise ValueError(f"{side}: an x of shape {x.shape} does not suit an operator of shape {self.shape}")
        dtype = np.promote_types(self.dtype, x.dtype)
        if dtype.char not in "fdFD" or x.size == 0 or outer == 0:
            product: NDArray[Any] = _xd.matmul(*((self._matrix, x) if on_left else (x, self._matrix)), out=out)
            return product

        shape = (*x.shape[:-2], outer, x.shape[-1]) if axis == -2 else (*x.shape[:-1], outer)
        if out is not None and (not isinstance(out, np.ndarray) or out.shape != shape):
            raise ValueError(f"out must be a NumPy array of shape {shape}")
        if x.dtype != dtype or not (x.flags.c_contiguous and x.flags.aligned):
            x = np.array(x, dtype, order="C")
        if out is not None and out.dtype == dtype and out.flags.carray and not np.may_share_memory(out, x):
            result = out
        else:
            result = np.empty(shape, dtype)
        self._run(x, on_left, result)
        if out is None or out is result:
            return result
        np.copyto(out, result)
        return out

    def _run(self, x: NDArray[Any], on_left: bool, result: NDArray[Any]) -> None:
        """Multiply arrays that are contiguous, not empty, and of one type."""
        width = 1 if x.ndim == 1 else x.shape[-1 if on_left else -2]
        if width <= _MAX_WIDTH:
            _xd.apply(self._bound(x.dtype, on_left, width), x, result)
            return
        for start in range(0, width, _MAX_WIDTH):
            part = slice(start, start + _MAX_WIDTH)
            piece = np.s_[..., part] if on_left else np.s_[..., part, :]
            self._multiply(x[piece], on_left, result[piece])
