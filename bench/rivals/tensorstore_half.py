"""`tensorstore_half.py write|read FOLDER RAW SIDE CHUNK DEFLATED`: times one half, checks it against RAW, and prints it."""

import sys
import time

import numpy as np
import tensorstore as ts

direction, folder, raw = sys.argv[1:4]
side, chunk, is_deflated = map(int, sys.argv[4:])
expected = np.fromfile(raw, np.float32).reshape(side, side)
spec = {"driver": "zarr", "kvstore": {"driver": "file", "path": folder}, "context": {"file_io_sync": False}}

if direction == "write":
    # Blosc is the only way in which it shuffles.
    compressor = {"id": "blosc", "cname": "zlib", "clevel": 4, "shuffle": 1} if is_deflated else None
    metadata = {"dtype": "<f4", "shape": [side, side], "chunks": [chunk, chunk], "compressor": compressor}
    started = time.perf_counter()
    ts.open(spec | {"metadata": metadata}, create=True).result().write(expected).result()
    seconds = time.perf_counter() - started
else:
    found = np.ones_like(expected)
    started = time.perf_counter()
    ts.array(found, copy=False, write=True).write(ts.open(spec, read=True).result()).result()
    seconds = time.perf_counter() - started
    if not np.array_equal(found, expected):
        sys.exit("the values differ")
print(seconds)
