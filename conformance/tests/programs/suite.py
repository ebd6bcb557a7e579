"""Runs a client's tests with pytest's arguments, and prints how many passed. Any failure is the script's."""

import sys

import pytest


class Tally:
    passed = 0

    def pytest_runtest_logreport(self, report):
        self.passed += report.when == "call" and report.passed


tally = Tally()
status = pytest.main(["-q", "-W", "ignore", "--tb=short", "-p", "no:cacheprovider", *sys.argv[1:]], plugins=[tally])
if status:
    sys.exit(status)
print(tally.passed)
