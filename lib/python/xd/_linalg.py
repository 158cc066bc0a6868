"""The checks and the promotion of numpy.linalg, in front of xd's generalised ufuncs."""

from typing import Any, cast

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import ArrayLike, NDArray

from . import _xd

# The type in which numpy.linalg returns each floating type that it takes. Integers give float64.
_RESULT_TYPES: dict[str, np.dtype[Any]] = {char: np.dtype(char) for char in "fdFD"}


def _result_type(x: NDArray[Any]) -> np.dtype[Any]:
    dtype = _RESULT_TYPES.get(x.dtype.char)
    if dtype is not None:
        return dtype
    if x.dtype.kind in "biu":
        return _RESULT_TYPES["d"]
    raise TypeError(f"array type {x.dtype.name} is unsupported in linalg")


def _square(a: ArrayLike) -> NDArray[Any]:
    array = np.asanyarray(a)
    shape = array.shape
    if len(shape) < 2:
        raise LinAlgError(f"{len(shape)}-dimensional array given. Array must be at least two-dimensional")
    if shape[-1] != shape[-2]:
        raise LinAlgError("Last 2 dimensions of the array must be square")
    return array


def _run(ufunc: np.ufunc, dtype: np.dtype[Any], out: NDArray[Any] | None, *inputs: NDArray[Any]) -> NDArray[Any]:
    """Call a real ufunc, or NumPy's function of the same name for a complex type."""
    if dtype.kind == "c":
        if len(inputs) == 2 and inputs[1].ndim == inputs[0].ndim - 1:
            inputs = inputs[0], inputs[1][None]  # NumPy 1 would take that b for a stack of vectors
        # NumPy misreads a stride that is no multiple of the size of an element, so it gets copies.
        result: NDArray[Any] = getattr(np.linalg, ufunc.__name__)(*(x.copy() for x in inputs))
    elif out is None or any(np.may_share_memory(out, x) for x in inputs):
        # An input that is also the output must survive a LinAlgError.
        result = cast("NDArray[Any]", ufunc(*inputs, dtype=dtype))
    else:
        ufunc(*inputs, out=out, dtype=dtype)
        return out
    if out is None:
        return result
    np.copyto(out, result)
    return out


def _in_class_of(given: NDArray[Any], result: NDArray[Any]) -> NDArray[Any]:
    """Give a result its argument's class. The ufuncs get plain arrays, since a subclass takes them for elementwise."""
    return result if type(given) is np.ndarray else given.__array_wrap__(result)


def _checked(out: NDArray[Any] | None) -> NDArray[Any] | None:
    if out is not None and not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    return out


def solve(a: ArrayLike, b: ArrayLike, *, out: NDArray[Any] | None = None) -> NDArray[Any]:
    """Solve a @ x = b for each matrix of a stack, as numpy.linalg.solve does.

    `b` is a vector only if it has one dimension. Raises LinAlgError if any matrix is singular.
    """
    a, b, out = _square(a), np.asanyarray(b), _checked(out)
    dtype = np.promote_types(_result_type(a), _result_type(b))
    matrix, sides = np.asarray(a), np.asarray(b)
    if b.ndim != 1:
        x = _run(_xd.solve, dtype, out, matrix, sides)
    else:
        x = _run(_xd.solve, dtype, None if out is None else out[..., None], matrix, sides[:, None])[..., 0]
    return _in_class_of(b, x) if out is None else out


def inv(a: ArrayLike, *, out: NDArray[Any] | None = None) -> NDArray[Any]:
    """Invert each matrix of a stack, as numpy.linalg.inv does. Raises LinAlgError if any is singular."""
    a = _square(a)
    inverse = _run(_xd.inv, _result_type(a), _checked(out), np.asarray(a))
    return _in_class_of(a, inverse) if out is None else out


def cholesky(a: ArrayLike, /, *, upper: bool = False, out: NDArray[Any] | None = None) -> NDArray[Any]:
    """Factor each matrix of a stack as L @ L.T, or U.T @ U if `upper`, as numpy.linalg.cholesky does.

    Only that triangle of `a` is read. Raises LinAlgError if any matrix is not positive definite.
    """
    a, out = _square(a), _checked(out)
    plain, dtype = np.asarray(a), _result_type(a)
    if upper:
        # The transpose of a Hermitian matrix is its conjugate, whose lower factor is the transpose of U.
        transposed = None if out is None else out.swapaxes(-1, -2)
        factor = _run(_xd.cholesky, dtype, transposed, plain.swapaxes(-1, -2)).swapaxes(-1, -2)
    else:
        factor = _run(_xd.cholesky, dtype, out, plain)
    return _in_class_of(a, factor) if out is None else out
