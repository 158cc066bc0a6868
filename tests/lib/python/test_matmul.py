import unittest

import numpy as np
import support
from numpy.lib.stride_tricks import as_strided
from support import cases, integers, pick, relaid, size, stack_shapes

import xd

TYPES = [*"dddddfffDDFF", "i1", "u2", "i8", "?", "g"]


class Matmul(support.Case):
    def test_it_equals_numpy_for_any_shape_type_and_layout(self):
        for rng in cases(self):
            m, n, k = size(rng), size(rng), size(rng)
            left, right = stack_shapes(rng, 2)
            first = pick(rng, TYPES)
            a = integers(rng, (k,) if rng.random() < 0.15 else (*left, m, k), first)
            b = integers(rng, (k,) if rng.random() < 0.15 else (*right, k, n), pick(rng, [first] * 30 + TYPES))
            expected = np.matmul(a, b)
            self.assert_same(xd.matmul(relaid(rng, a), relaid(rng, b)), expected)
            out = relaid(rng, np.ones_like(expected))
            self.assertIs(xd.matmul(relaid(rng, a), relaid(rng, b), out=out), out)
            np.testing.assert_array_equal(out, expected, f"seed {self.seed}")

    def test_rounding_is_within_the_bound_of_a_sum(self):
        rng = np.random.default_rng(1)
        for dtype, k in [("f", 5), ("d", 12), ("f", 700), ("d", 700)]:
            a, b = (rng.standard_normal(shape).astype(dtype) for shape in [(20, 6, k), (20, k, 7)])
            error = np.abs(xd.matmul(a, b) - a.astype("g") @ b.astype("g"))
            self.assertTrue((error <= k * np.finfo(dtype).eps * (np.abs(a) @ np.abs(b))).all())

    def test_a_large_operand_with_gaps_goes_in_blocks(self):
        rng = np.random.default_rng(2)
        a, b = integers(rng, (1500, 3200), "f")[::-1, ::2], integers(rng, (1600, 6), "f")[::-1, ::2]
        out = np.ones((1500, 6), "f")[::-1, ::2]
        self.assert_same(xd.matmul(a, b, out=out), np.einsum("ik,kj", a, b))

    def test_the_output_may_be_an_input(self):
        a = integers(np.random.default_rng(3), (40, 9, 9), "d")
        expected = a @ a
        self.assert_same(xd.matmul(a, a, out=a), expected)

    def test_it_is_a_ufunc_with_numpys_options(self):
        a = integers(np.random.default_rng(4), (3, 3, 5), "f")
        for options in [{"axes": [(0, 1)] * 3, "dtype": "d"}, {"axes": [(2, 0), (0, 2), (1, 2)]}]:
            self.assert_same(xd.matmul(a, a, **options), np.matmul(a, a, **options))
        self.assert_same(xd.matmul([[1, 2]], [[3], [4.0]]), np.array([[11.0]]))
        self.assert_same(xd.matmul(np.array([[2**70]]), [[2]]), np.array([[2**71]]))

    def test_a_leading_dimension_past_32_bits(self):
        far = 2**32 + 4
        wide = as_strided(support.sparse_memory(2 * far + 8, "f"), (2, 3, 3), (16, 4 * far, 4))
        wide[...] = a = integers(np.random.default_rng(5), (2, 3, 3), "f")
        self.assert_same(xd.matmul(wide, wide.swapaxes(1, 2)), a @ a.swapaxes(1, 2))
        self.assert_same(xd.matmul(a, wide[0, :, 0]), a @ a[0, :, 0])
        self.assert_same(xd.matmul(a, a, out=wide), a @ a)

    @unittest.skipUnless(support.FULL, "it reads 8 GB of zeros, and runs with --full")
    def test_a_size_past_31_bits(self):
        x = support.sparse_memory(2**31 + 5, "f")
        x[[0, 2**30, -1]] = 1, 2, 3
        self.assertEqual(xd.matmul(x, x), 14)

    def test_bad_arguments_are_refused_and_leave_the_output(self):
        out = np.full((2, 2), 7)
        with self.assertRaisesRegex(ValueError, "mismatch in its core dimension"):
            xd.matmul(np.ones((2, 3)), np.ones((2, 3)))
        with self.assertRaisesRegex(ValueError, "does not have enough dimensions"):
            xd.matmul(2.0, np.ones(2))
        with self.assertRaisesRegex(TypeError, "Cannot cast"):
            xd.matmul(np.eye(2), np.eye(2), out=out)
        self.assertTrue((out == 7).all())

    def test_overflow_follows_errstate(self):
        with np.errstate(over="raise"), self.assertRaises(FloatingPointError):
            xd.matmul(np.full((2, 2), 1e300), np.full((2, 2), 1e300))
        with np.errstate(over="raise"):
            self.assert_same(xd.matmul(np.eye(2), np.eye(2)), np.eye(2))
