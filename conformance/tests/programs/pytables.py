"""Runs the suite of PyTables, and prints how many tests passed. Any failure is the script's."""

import sys
import unittest

from tables.tests import test_suite

result = unittest.TextTestRunner().run(test_suite.suite())
if not result.wasSuccessful():
    sys.exit(1)
print(result.testsRun - len(result.skipped))
