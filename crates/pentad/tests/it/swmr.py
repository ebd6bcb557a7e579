"""libhdf5's side of SWMR: `write PATH ROWS` or `read PATH ROWS`. Element (row, column) is 1 + row * 7 + column."""

import sys

import h5py
import numpy as np

role, path, rows = sys.argv[1], sys.argv[2], int(sys.argv[3])
NAMES = ("array", "deflated", "tree")
expected = 1 + np.arange(rows * 7, dtype="i4").reshape(rows, 7)

if role == "write":
    with h5py.File(path, "w", libver="latest") as file:
        file.create_dataset("array", (0, 7), "i4", maxshape=(None, 7), chunks=(1, 4))
        file.create_dataset("deflated", (0, 7), "i4", maxshape=(None, 7), chunks=(16, 7), compression="gzip")
        file.create_dataset("tree", (0, 7), "i4", maxshape=(None, None), chunks=(1, 2))
        datasets = [file[name] for name in NAMES]
        file.swmr_mode = True
        print("ready", flush=True)
        input()
        for row in range(rows):
            for dataset in datasets:
                dataset.resize(row + 1, 0)
                dataset[row] = expected[row]
                dataset.flush()
            if row == rows // 2:
                input()
else:
    with h5py.File(path, "r", swmr=True) as file:
        datasets = [file[name] for name in NAMES]
        print("ready", flush=True)
        for goal in (rows // 2, rows):
            while min(len(dataset) for dataset in datasets) < goal:
                for dataset in datasets:
                    dataset.refresh()
                    assert (dataset[...] == expected[: len(dataset)]).all(), dataset.name
            print("seen", flush=True)
