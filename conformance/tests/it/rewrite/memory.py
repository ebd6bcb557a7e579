"""Compares datasets of 8 GiB in several layouts, and checks the verdict and the peak memory."""

import json
import subprocess
import sys
import zlib

import h5py
import numpy as np

SHAPE = (32768, 32768)
# A small parent, since a child's peak counts what it had before it ran the tool.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


def make(name, chunks, level, last):
    with h5py.File(name, "w") as file:
        if chunks is None:
            # Holes in the file, so that it needs no disk.
            data = file.create_dataset("d", SHAPE, "f8", fill_time="never")
        else:
            data = file.create_dataset("d", SHAPE, "f8", chunks=chunks, compression="gzip")
            stored = zlib.compress(np.zeros(chunks).tobytes(), level)
            for row in range(0, SHAPE[0], chunks[0]):
                for column in range(0, SHAPE[1], chunks[1]):
                    data.id.write_direct_chunk((row, column), stored)
        data[-1, -1] = last


for first, second in [(None, None), ((256, 512), (256, 512)), ((64, 4096), (1000, 100)), (None, (2048, 2048))]:
    make("a.h5", first, 1, 1.0)
    make("b.h5", second, 6, 2.0)
    command = [sys.executable, "-c", MEASURE, sys.argv[1], "--json", "a.h5", "b.h5"]
    run = subprocess.run(command, capture_output=True, check=True)
    (finding,) = json.loads(run.stdout)["findings"]
    assert (finding["count"], finding["first"]["position"]) == (1, [32767, 32767]), finding
    megabytes = int(run.stderr) * 1024 / 1e6
    print(f"diff of 8 GiB in chunks of {first} and {second}: {megabytes:.0f} MB")
    assert megabytes < 256
