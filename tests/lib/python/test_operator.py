import pickle
from unittest import mock

import numpy as np
import support
from support import cases, integers, pick, relaid, size, stack_shapes

import xd

TYPES = [*"ddddfff", "D", "F", "i4"]


class Operator(support.Case):
    def check_both_sides(self, rng):
        m, k, n, (stack,) = size(rng), size(rng), size(rng), stack_shapes(rng, 1)
        matrix = integers(rng, (m, k), pick(rng, TYPES)) * (rng.random((m, k)) < pick(rng, [0, 0.2, 1]))
        operator, vector = xd.Operator(relaid(rng, matrix)), rng.random() < 0.2
        x = integers(rng, (k,) if vector else (*stack, k, n), pick(rng, TYPES))
        y = integers(rng, (m,) if vector else (*stack, n, m), pick(rng, TYPES))
        self.assert_same(operator @ relaid(rng, x), matrix @ x)
        self.assert_same(relaid(rng, y) @ operator, y @ matrix)
        out = relaid(rng, np.ones_like(matrix @ x))
        self.assertIs(operator.apply(x, out=out), out)
        np.testing.assert_array_equal(out, matrix @ x)

    def test_it_equals_numpy(self):
        for rng in cases(self):
            self.check_both_sides(rng)

    def test_a_wide_operand_goes_in_pieces(self):
        with mock.patch("xd._operator._MAX_WIDTH", 3):
            for seed in range(30):
                self.check_both_sides(np.random.default_rng(seed))

    def test_it_takes_scipys_sparse_formats(self):
        sparse = support.optional("scipy.sparse")
        matrix, x = np.kron(np.eye(4), [[1.0, 2], [3, 4]]), np.arange(24.0).reshape(8, 3)
        for kind in sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.dia_array:
            self.assert_same(xd.Operator(kind(matrix)) @ x, matrix @ x)
        with self.assertRaisesRegex(ValueError, "too large for an Operator"):
            xd.Operator(sparse.eye(10**5))

    def test_it_copies_its_matrix_and_skips_its_zeros(self):
        matrix = np.diag([1.0, 2, 3])
        operator = xd.Operator(matrix)
        matrix[...] = 9
        for copy in operator, pickle.loads(pickle.dumps(operator)):
            self.assert_same(copy @ [np.inf, 1, 1], np.array([np.inf, 2, 3]))

    def test_the_output_may_be_the_input(self):
        matrix, x = np.arange(400.0).reshape(20, 20), np.arange(600.0).reshape(20, 30)
        expected = matrix @ x
        self.assert_same(xd.Operator(matrix).apply(x, out=x), expected)

    def test_bad_arguments_are_refused(self):
        operator = xd.Operator(np.ones((2, 3)))
        with self.assertRaisesRegex(ValueError, "needs a matrix"):
            xd.Operator([1.0, 2])
        with self.assertRaisesRegex(TypeError, "needs numbers"):
            xd.Operator([["a"]])
        with self.assertRaisesRegex(ValueError, r"shape \(2, 3\) does not suit"):
            operator @ np.ones((2, 3))
        with self.assertRaisesRegex(ValueError, r"out must be a NumPy array of shape \(2,\)"):
            operator.apply(np.ones(3), out=np.ones(3))
