"""Random operands in every layout, and bounds for comparing with NumPy."""

import importlib
import mmap
import os
import subprocess
import sys
import unittest

import numpy as np

FULL = bool(os.environ.get("XD_TEST_FULL"))
CASES = 3000 if FULL else 300


def cases(test):
    """Yield a seeded generator for each case. A failure names the case's seed."""
    first = int(os.environ.get("XD_TEST_SEED", "0")) * CASES
    for seed in range(first, first + CASES):
        test.seed = seed
        yield np.random.default_rng(seed)


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def size(rng):
    return int(pick(rng, [0, 1, 1, 2, 3, 4, 5, 7, 8, 12, rng.integers(1, 20), rng.integers(1, 70)]))


def stack_shapes(rng, count):
    """Shapes that broadcast together."""
    whole = pick(rng, [(), (), (1,), (0,), (5,), (37,), (150,), (2, 3), (3, 1, 4)])
    return [tuple(n if rng.random() < 0.8 else 1 for n in whole[pick(rng, [0, 0, 0, 1]) :]) for _ in range(count)]


def integers(rng, shape, dtype):
    """Small integers, whose products and sums are exact in any order."""
    values = rng.integers(0 if np.dtype(dtype).kind in "bu" else -3, 4, (2, *shape))
    return np.asarray(values[0] + 1j * values[1] if np.dtype(dtype).kind == "c" else values[0]).astype(dtype)


def relaid(rng, x):
    """The values of x, with random order of axes, gaps, directions, byte order and alignment."""
    if x.ndim == 0 or x.dtype == object or rng.random() < 0.3:
        return x.copy()
    order = rng.permutation(x.ndim)
    steps = [pick(rng, [1, 1, 1, 1, 2, -1, -2]) for _ in order]
    room = [x.shape[axis] * abs(step) + pick(rng, [0, 0, 3]) for axis, step in zip(order, steps, strict=True)]
    dtype = x.dtype.newbyteorder() if rng.random() < 0.1 else x.dtype
    offset = pick(rng, [0] * 8 + [1, x.dtype.alignment])
    memory = np.full(int(np.prod(room)) * dtype.itemsize + offset, 0xFF, np.uint8)[offset:].view(dtype).reshape(room)
    view = memory[tuple(slice(None, None, step) for step in steps)]
    view = view[tuple(slice(x.shape[axis]) for axis in order)].transpose(np.argsort(order))
    view[...] = x
    return view


def sparse_memory(count, dtype):
    """An array of zeros that takes memory only where it is written."""
    no_reserve = 0x4000
    try:
        memory = mmap.mmap(-1, count * np.dtype(dtype).itemsize, mmap.MAP_PRIVATE | no_reserve)
    except OSError:
        raise unittest.SkipTest("this machine refuses a large sparse mapping") from None
    return np.frombuffer(memory, dtype)


def optional(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        raise unittest.SkipTest(f"{name} is not installed") from None


class Case(unittest.TestCase):
    seed = None

    def assert_same(self, got, expected, tolerance=0.0):
        note = f"seed {self.seed}"
        self.assertEqual((type(got), np.shape(got)), (type(expected), np.shape(expected)), note)
        self.assertEqual(np.asarray(got).dtype, np.asarray(expected).dtype, note)
        if tolerance:
            self.assertLessEqual(np.abs(got - expected).max(initial=0), tolerance, note)
        else:
            np.testing.assert_array_equal(got, expected, note)

    def in_new_process(self, code, **settings):
        """Run code that has np and xd, and return what it prints."""
        command = [sys.executable, "-c", "import numpy as np, xd\n" + code]
        done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.strip()
