"""Runs the tests of whichever xd Python finds, and prints each skip as tools/tally.awk reads it."""

import sys
import unittest
from pathlib import Path

sys.dont_write_bytecode = True
suite = unittest.defaultTestLoader.discover(str(Path(__file__).parent))
result = unittest.TextTestRunner(warnings="error").run(suite)
for test, reason in result.skipped:
    print(f"SKIP Python, in part: {test.id()}: {reason}")
sys.exit(not result.wasSuccessful() or result.testsRun == 0)
