"""What becomes of a file when its writer is killed, forks, has threads, or exits without closing it."""

import ctypes
import io
import os
import signal
import threading
from pathlib import Path

import h5py
import numpy as np


def in_child(work):
    child = os.fork()
    if not child:
        work()
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def exit_as_c_does():
    ctypes.CDLL(None).exit(0)


def killed():
    file = h5py.File("killed.h5", "w")
    file["kept"] = np.arange(100_000)
    file.flush()
    del file["kept"]
    file["lost"] = np.ones(100_000)
    os.kill(os.getpid(), signal.SIGKILL)


def forgetful():
    file = h5py.File("unclosed.h5", "w")
    file["kept"] = [1, 2, 3]
    exit_as_c_does()


assert in_child(killed) == -signal.SIGKILL
with h5py.File("killed.h5") as file:
    assert list(file) == ["kept"] and (file["kept"][:] == np.arange(100_000)).all()

assert in_child(forgetful) == 0
with h5py.File("unclosed.h5") as file:
    assert list(file["kept"]) == [1, 2, 3]

with h5py.File("forked.h5", "w") as file:
    file["unflushed"] = [4, 5]
    before = Path("forked.h5").read_bytes()
    assert in_child(exit_as_c_does) == 0
    assert Path("forked.h5").read_bytes() == before


class OneThread(io.BytesIO):
    def seek(self, *arguments):
        assert threading.current_thread() is threading.main_thread()
        return super().seek(*arguments)


stream, values = OneThread(), np.random.default_rng(1).integers(0, 99, (64, 1 << 15))
with h5py.File(stream, "w") as file:
    rows = file.create_dataset("rows", values.shape, values.dtype, chunks=(1, 1 << 15), compression=1)
    for at, row in enumerate(values):
        rows[at] = row
    file.create_dataset("whole", data=values, chunks=True, compression=1)
    file["plain"] = values
with h5py.File(stream) as file:
    assert all((file[name][:] == values).all() for name in ("rows", "whole", "plain"))
    assert all((row == expected).all() for row, expected in zip(file["rows"], values))
print("done")
