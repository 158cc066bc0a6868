import numpy as np
import support
from support import cases, integers, pick, relaid, size, stack_shapes

import xd

TYPES = [*"dddddfff", "D", "F", "i4"]


def dominant(rng, stack, n, dtype):
    """Matrices whose condition is below 3, with their rows shuffled."""
    return (integers(rng, (*stack, n, n), dtype) + 9 * n * np.eye(n)).astype(dtype)[..., rng.permutation(n), :]


def bound(expected, n):
    return 8 * (n + 1) * np.finfo(expected.dtype).eps * np.abs(expected).max(initial=1e-30)


class Linalg(support.Case):
    def check(self, rng, name, inputs, expected, **options):
        function, tolerance = getattr(xd, name), bound(expected, inputs[0].shape[-1])
        given = [relaid(rng, x) for x in inputs]
        self.assert_same(function(*given, **options), expected, tolerance)
        out = relaid(rng, np.ones_like(expected))
        self.assertIs(function(*given, out=out, **options), out)
        self.assert_same(out.astype(expected.dtype), expected, tolerance)
        for x, before in zip(given, inputs, strict=True):
            np.testing.assert_array_equal(x, before)

    def test_solve_equals_numpy(self):
        for rng in cases(self):
            n, (left, right) = size(rng), stack_shapes(rng, 2)
            a = dominant(rng, left, n, pick(rng, TYPES))
            b = integers(rng, (n,) if rng.random() < 0.2 else (*right, n, size(rng)), pick(rng, TYPES))
            # NumPy 1 tells vectors from matrices by another rule, unless both stacks have as many dimensions.
            columns = b[:, None] if b.ndim == 1 else b
            expected = np.linalg.solve(a, columns.reshape((1,) * (a.ndim - columns.ndim) + columns.shape))
            self.check(rng, "solve", [a, b], expected[..., 0] if b.ndim == 1 else expected)

    def test_inv_equals_numpy(self):
        for rng in cases(self):
            a = dominant(rng, stack_shapes(rng, 1)[0], size(rng), pick(rng, TYPES))
            self.check(rng, "inv", [a], np.linalg.inv(a))

    def test_cholesky_equals_numpy_and_reads_one_triangle(self):
        for rng in cases(self):
            n, dtype, upper = size(rng), pick(rng, TYPES), pick(rng, [False, True])
            x = integers(rng, (*stack_shapes(rng, 1)[0], n, n), dtype)
            a = (x + x.conj().swapaxes(-1, -2) + 18 * n * np.eye(n)).astype(dtype)
            expected = np.linalg.cholesky(a)
            a[(..., *(np.tril_indices(n, -1) if upper else np.triu_indices(n, 1)))] = 999
            self.check(rng, "cholesky", [a], expected.conj().swapaxes(-1, -2) if upper else expected, upper=upper)

    def test_many_right_hand_sides_go_in_pieces(self):
        rng = np.random.default_rng(1)
        a, b = dominant(rng, (2,), 3, "d"), integers(rng, (2, 3, 40000), "d")
        self.check(rng, "solve", [a, b], np.linalg.solve(a, b))

    def test_float32_is_computed_in_float64(self):
        hilbert = (1 / (np.arange(6) + np.arange(6)[:, None] + 1)).astype("f")
        np.testing.assert_allclose(xd.inv(hilbert), np.linalg.inv(hilbert), rtol=1e-6)

    def test_one_bad_item_raises_and_an_input_that_is_the_output_survives(self):
        for n, count in (2, 1), (3, 1000), (40, 3):
            a = np.tile(np.eye(n), (count, 1, 1))
            a[-1, -1, -1] = 0
            before = a.copy()
            for call, message in [
                (lambda x, **out: xd.solve(x, x, **out), "Singular matrix"),
                (xd.inv, "Singular matrix"),
                (xd.cholesky, "not positive definite"),
            ]:
                for out in None, a:
                    with self.assertRaisesRegex(np.linalg.LinAlgError, message):
                        call(a, out=out)
                    self.assert_same(a, before)

    def test_a_complex_field_of_a_record_is_read_rightly(self):
        records = np.zeros((2, 2), [("x", "D"), ("padding", "d")])
        records["x"] = [[2, 1j], [3, 4]]
        np.testing.assert_allclose(xd.inv(records["x"]) @ records["x"].copy(), np.eye(2), atol=1e-15)

    def test_a_solution_has_the_class_of_b(self):
        self.assertIs(type(xd.solve(np.ma.array(np.eye(3)), np.ones((3, 2)))), np.ndarray)
        for b in np.ma.array(np.ones((3, 2))), np.ma.array(np.ones((3, 1)), mask=[[0], [1], [0]]):
            x = xd.solve(2 * np.eye(3), b)
            self.assertEqual((type(x), np.ma.getmaskarray(x).shape, x.max()), (type(b), b.shape, 0.5))

    def test_a_subclass_need_not_know_the_ufuncs(self):
        class Aloof(np.ndarray):
            def __array_ufunc__(self, *args, **kwargs):
                return NotImplemented

        a = (4 * np.eye(2)).view(Aloof)
        results = xd.inv(a), xd.cholesky(a), xd.cholesky(a, upper=True), xd.solve(a, a)
        self.assertEqual([(type(x), x.item(0)) for x in results], [(Aloof, value) for value in (0.25, 2, 2, 1)])

    def test_a_nan_spreads_without_a_warning(self):
        self.assertTrue(np.isnan(xd.inv([[np.nan, 1], [1, np.inf]])).any())

    def test_bad_arguments_get_numpys_errors(self):
        for call in xd.inv, xd.cholesky, lambda a: xd.solve(a, [1, 2]):
            with self.assertRaisesRegex(xd.LinAlgError, "at least two-dimensional"):
                call(np.ones(2))
            with self.assertRaisesRegex(xd.LinAlgError, "must be square"):
                call(np.ones((2, 3)))
            with self.assertRaisesRegex(TypeError, "float16 is unsupported"):
                call(np.eye(2, dtype="e"))
        with self.assertRaisesRegex(ValueError, "mismatch in its core dimension"):
            xd.solve(np.eye(2), np.ones(3))
        with self.assertRaisesRegex(TypeError, "out must be a NumPy array"):
            xd.inv(np.eye(2), out=[[0, 0], [0, 0]])
