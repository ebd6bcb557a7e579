"""Writes each case's values through libhdf5, and has it read the chunk that Pentad made of them."""

import json
import sys
from pathlib import Path

import h5py
import hdf5plugin  # noqa: F401
import numpy as np


def read(dataset, datatype, size):
    values = np.empty(size, "u1")
    dataset.read(h5py.h5s.ALL, h5py.h5s.ALL, values, datatype)
    return values.tobytes()


folder = Path(sys.argv[1])
with h5py.File(folder / "oracle.h5", "w", rdcc_nbytes=0) as file:
    for index, case in enumerate(json.loads((folder / "cases.json").read_text())):
        raw, ours = ((folder / f"{index}.{kind}").read_bytes() for kind in ("raw", "ours"))
        datatype = h5py.h5t.decode(bytes([3, 0, *case["datatype"]]))
        dims = tuple(case["dims"])
        origin = (0,) * len(dims)
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        creation.set_chunk(dims)
        if case["fill"]:
            creation.set_fill_value(np.frombuffer(bytes(case["fill"]), datatype.dtype))
        for number, optional, parameters in case["filters"]:
            creation.set_filter(number, int(optional), tuple(parameters))
        space = h5py.h5s.create_simple(dims)
        theirs, copy = (h5py.h5d.create(file.id, None, datatype, space, creation) for _ in range(2))

        copy.write_direct_chunk(origin, ours, case["mask"])
        # A chunk that was just written directly keeps a stale mask until another is looked up.
        h5py.h5o.link(copy, file.id, b"%d" % index)
        copy.close()
        copy = h5py.h5d.open(file.id, b"%d" % index)
        (folder / f"{index}.ours_read").write_bytes(read(copy, datatype, len(raw)))

        mask, chunk, values = 0, b"", raw
        if case["can_write"]:
            theirs.write(h5py.h5s.ALL, h5py.h5s.ALL, np.frombuffer(raw, "u1"), datatype)
            mask, chunk = theirs.read_direct_chunk(origin)
            values = read(theirs, datatype, len(raw))
        (folder / f"{index}.theirs").write_bytes(chunk)
        (folder / f"{index}.theirs_read").write_bytes(values)
        creation = theirs.get_create_plist()
        print(json.dumps([mask, [creation.get_filter(step)[2] for step in range(creation.get_nfilters())]]))
