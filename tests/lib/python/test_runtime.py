"""Tiers, the summary, threads and the GIL."""

import json
import os
import sys
import threading

import numpy as np
import support

import xd

WORKLOAD = """
a = np.tile(2 * np.eye(5), (100, 1, 1))
for _ in range(3):
    assert (xd.matmul(a, xd.inv(a)) == np.eye(5)).all() and (xd.Operator(a[0]) @ a == 2 * a).all()
    assert (xd.solve(a, a) == np.eye(5)).all() and (xd.cholesky(2 * a) == a).all()
import json
print(json.dumps(xd.summary()))
"""


class Runtime(support.Case):
    def test_the_capabilities_name_the_tiers(self):
        capabilities = json.loads(self.in_new_process("import json; print(json.dumps(xd.capabilities()))"))
        self.assertIn(capabilities["isa"], ["scalar", "avx2", "avx512", "neon"])
        self.assertEqual(capabilities["tiers"]["llvm"]["usable"], os.environ["XD_TEST_TIER"] == "llvm")
        for entry in [*capabilities["tiers"].values(), *capabilities["devices"].values()]:
            self.assertEqual(entry["usable"], entry["reason"] == "")

    def test_every_function_runs_on_the_best_tier_of_the_build(self):
        tier = os.environ["XD_TEST_TIER"]
        rows = json.loads(self.in_new_process(WORKLOAD, XD_REQUIRE_TIER=tier, XD_GEMM_PRINT="0"))
        if rows[0]["calls"] is None:
            self.skipTest("xd was built without tracing")
        used = [row for row in rows if row["calls"]]
        # The items that fill no group of a batch of solves have a row of their own.
        self.assertEqual(({row["tier"] for row in used}, sum(row["calls"] for row in used)), ({tier}, 5 * 300))
        product = next(row for row in used if row["problem"].get("mnk") == "5x5x5" and "kind" not in row["problem"])
        self.assertEqual(product["flops"], 300 * 2 * 5**3)

    def test_the_summary_gives_no_figure_that_was_not_counted(self):
        rows = json.loads(self.in_new_process(WORKLOAD, XD_GEMM_PRINT=""))
        self.assertEqual({(row["calls"], row["time_ms"]) for row in rows}, {(None, None)})

    def test_a_bad_setting_is_an_exception(self):
        code = """
a = np.ones((9, 1, 1))
for call in lambda: xd.matmul(a, a), lambda: xd.matmul(a[0], a[0]), lambda: xd.inv(a), lambda: xd.Operator(a[0]) @ a:
    try:
        call()
    except RuntimeError as error:
        print(error)
"""
        self.assertEqual(self.in_new_process(code, XD_REQUIRE_TIER="lvm").count("XD_REQUIRE_TIER"), 4)

    def test_threads_can_be_set(self):
        self.addCleanup(xd.set_num_threads, 0)
        xd.set_num_threads(1)
        self.assertEqual(xd.get_num_threads(), 1)
        with self.assertRaisesRegex(ValueError, "-1"):
            xd.set_num_threads(-1)

    def test_threadpoolctl_limits_the_threads(self):
        support.optional("threadpoolctl")
        code = """
import os, threadpoolctl
a, before = np.ones((400, 400)), len(os.listdir("/proc/self/task"))
with threadpoolctl.threadpool_limits(1, user_api="blas"):
    xd.matmul(a, a)
    print(xd.get_num_threads(), len(os.listdir("/proc/self/task")) - before <= 1)  # the compiler may have started
print([row["num_threads"] for row in threadpoolctl.threadpool_info() if row["internal_api"] == "xd"])
"""
        self.assertEqual(self.in_new_process(code, XD_NUM_THREADS="4"), "1 True\n[4]")

    def test_python_may_fork_and_exit_while_its_threads_call_and_xd_compiles(self):
        code = """
import os, random, threading, time, warnings
warnings.simplefilter("ignore", DeprecationWarning)  # of a fork with threads

def work(n):
    a = np.tile(4 * np.eye(n), (200, 1, 1))
    assert (xd.matmul(a, xd.inv(a)) == np.eye(n)).all() and (xd.Operator(a[0]) @ a == 4 * a).all()
    assert (xd.solve(a, a) == np.eye(n)).all() and (xd.cholesky(a) == a / 2).all()

def keep_working():
    while True:
        work(random.randrange(2, 20))

work(2)
threading.Thread(target=keep_working, daemon=True).start()
for n in range(3, 8):
    time.sleep(random.random() / 50)
    if os.fork() == 0:
        work(n)
        os._exit(0)
    print(os.wait()[1], end="", flush=True)
"""
        self.assertEqual(self.in_new_process(code, XD_GEMM_JIT_WARMUP="1", XD_NUM_THREADS="2"), "00000")

    def test_every_function_runs_without_a_compiler(self):
        rows = json.loads(self.in_new_process(WORKLOAD, XD_MODULE_PATH="/nonexistent", XD_GEMM_JIT_WARMUP="0"))
        self.assertEqual({row["tier"] for row in rows}, {"generic"})

    def test_calls_release_the_gil(self):
        """With so long an interval, Python switches threads only where the GIL is released."""
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        a = np.tile(np.eye(12), (500, 1, 1))
        operator = xd.Operator(a[0])
        for call in lambda x: xd.matmul(x, x), lambda x: xd.solve(x, x), xd.inv, xd.cholesky, operator.apply:
            call(a)
            start, ran = threading.Event(), []
            thread = threading.Thread(target=lambda start=start, ran=ran: start.wait() and ran.append(True))
            thread.start()
            start.set()
            self.assertTrue(any(call(a) is not None and ran for _ in range(5000)))
            thread.join()
