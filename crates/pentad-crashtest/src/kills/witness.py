"""Answers one request a line with libhdf5: `make PATH FORMAT`, `look PATH` or `edit PATH ENDING`."""

import os
import signal
import sys
from typing import Any

import h5py
import numpy as np


def make(path: str, libver: str) -> None:
    """A file with some of everything that the workloads change, and enough links and attributes for indexes."""
    with h5py.File(path, "w", libver=(libver, "latest")) as file:
        numbers = np.arange(1200, dtype="<i4").reshape(60, 20)
        group = file.create_group("old")
        for index in range(10):
            group[f"small{index}"] = numbers[: index + 1, :3]
            group.attrs[f"a{index}"] = numbers[index]
        file["whole"] = numbers
        file.create_dataset("rows", data=numbers, chunks=(7, 20), maxshape=(None, 20), compression="gzip")
        file.create_dataset("plane", data=numbers, chunks=(9, 8), maxshape=(None, None), fillvalue=-7)


def describe(path: str, found: Any) -> None:
    print("node", path)
    for name, values in found.attrs.items():
        print("attribute", name, values.astype("<i4").tobytes().hex())
    if isinstance(found, h5py.Dataset):
        print("table", found.shape[1], found[...].astype("<i4").tobytes().hex())


def look(path: str) -> None:
    try:
        file = h5py.File(path, "r")
    except OSError:
        print("refused")
        return
    with file:
        describe("/", file)
        file.visititems(lambda name, found: describe("/" + name, found))


def edit(path: str, ending: str) -> None:
    """Fills `field` with fives in a child, which then closes the file, or is killed after a flush or without one."""
    if os.fork() == 0:
        file = h5py.File(path, "r+")
        field = file["field"]
        field[...] = np.full(field.shape, 5, "<i4")
        if ending == "close":
            file.close()
        elif ending == "flush":
            file.flush()
        os.kill(os.getpid(), signal.SIGKILL)
    os.wait()


for request in sys.stdin:
    verb, *arguments = request.rstrip("\n").split("\t")
    globals()[verb](*arguments)
    print("done", flush=True)
