"""Running the command."""

import json
import os
import subprocess

PENTAD = os.environ["PENTAD"]


def pentad(*args, status=0):
    """Runs a subcommand, whose first words may be in one string, and checks its exit status."""
    words = [PENTAD, *args[0].split(), *map(str, args[1:])]
    run = subprocess.run(words, capture_output=True, text=True, timeout=100, check=False)
    assert status is None or run.returncode == status, (args, run.returncode, run.stdout[-2000:], run.stderr)
    return run


def findings(*args):
    """What diff finds between a.h5 and b.h5."""
    run = pentad("diff --json a.h5 b.h5", *args, status=None)
    report = json.loads(run.stdout)
    assert run.returncode == int(not report["same"]), run.stderr
    return report["findings"]
