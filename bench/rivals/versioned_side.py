"""`versioned_side.py FILE CHUNK LENGTH PIECE STEP STARTS...`: the job of bench/src/versions.rs, on versioned-hdf5.

Each STARTS lists the pieces of one version. It prints three times, the file's growth and the sum of all that it read.
"""

import os
import sys
import time

import h5py
import numpy as np
from versioned_hdf5 import VersionedHDF5File

path = sys.argv[1]
chunk, length, piece, step = map(int, sys.argv[2:6])
versions = [[int(start) for start in starts.split(",")] for starts in sys.argv[6:]]

with h5py.File(path, "w", libver="latest") as file, VersionedHDF5File(file).stage_version("base") as group:
    group.create_dataset("data", data=np.arange(length, dtype=np.uint64), chunks=(chunk,))
with open(path) as plain:
    os.fsync(plain.fileno())
size, total = os.path.getsize(path), 0

# Without a chunk cache, libhdf5 copies the elements once less.
making, started = 0.0, time.perf_counter()
with h5py.File(path, "r+", libver="latest", rdcc_nbytes=0) as file:
    history = VersionedHDF5File(file)
    for number, starts in enumerate(versions):
        paused = time.perf_counter()
        values = np.arange(piece * len(starts), dtype=np.uint64).reshape(-1, piece) + ((number + 1) << 32)
        making += time.perf_counter() - paused
        with history.stage_version(str(number)) as group:
            data = group["data"]
            for start, row in zip(starts, values):
                data[start : start + piece] = row
        file.flush()
seconds = [time.perf_counter() - started - making]

for is_whole in (True, False):
    adding, started = 0.0, time.perf_counter()
    with h5py.File(path, rdcc_nbytes=0) as file:
        history = VersionedHDF5File(file)
        for number in range(0, len(versions), step if is_whole else 1):
            data = history[str(number)]["data"]
            for start, count in [(0, length)] if is_whole else [(start, piece) for start in versions[number]]:
                found = data[start : start + count]
                paused = time.perf_counter()
                total += int(found.sum())
                del found
                adding += time.perf_counter() - paused
    seconds.append(time.perf_counter() - started - adding)
print(*seconds, os.path.getsize(path) - size, total % (1 << 64))
