"""Burst buffers and live readers for h5py, in a program that `pentad run` has started.

Importing this adds the driver `burst_buffer`: `h5py.File(path, "w", driver="burst_buffer", folder="/nvme")`.
"""

import ctypes
import os
import time
from collections.abc import Iterator

import h5py

from ._library import call

_Path = str | os.PathLike[str]

# Python handles signals only between calls.
_MILLISECONDS_PER_WAIT = 100


def _encode(path: _Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError("a path has no null character")
    return encoded


def set_burst_buffer(access: h5py.h5p.PropFAID, folder: _Path = "") -> None:
    """Has flushes land in a burst buffer inside `folder`, or by default beside the file."""
    call("pentad_set_burst_buffer", ctypes.c_int64(access.id), _encode(folder))


h5py.register_driver("burst_buffer", set_burst_buffer)


def follow(path: _Path, folder: _Path | None = None, timeout: float | None = None) -> Iterator[tuple[int, h5py.File]]:
    """Gives the number and the content of the newest version, and then of each newer one, until the writer has gone.

    `folder` is that of the writer's buffer; the default is `PENTAD_BURST_BUFFER`, or else beside the file. Each file
    is closed when the next is asked for. It raises `TimeoutError` if a writer makes no version in `timeout` seconds.
    """
    access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    if folder is not None:
        set_burst_buffer(access, folder)
    follower = ctypes.c_int64(call("pentad_follow", _encode(path), ctypes.c_int64(access.id), wide=True))
    version, is_over, wait = ctypes.c_uint64(0), ctypes.c_bool(), ctypes.c_uint64(_MILLISECONDS_PER_WAIT)
    try:
        since = time.monotonic()
        while not is_over:
            found = call("pentad_open_next", follower, ctypes.byref(version), wait, ctypes.byref(is_over), wide=True)
            if found:
                with h5py.File(h5py.h5f.FileID(found)) as file:
                    yield version.value, file
                since = time.monotonic()
            elif not is_over and timeout is not None and time.monotonic() - since >= timeout:
                raise TimeoutError(f"no version has followed {version.value} in {timeout} seconds")
    finally:
        call("H5Fclose", follower)
