"""Transactions and named versions for an `h5py.File`, in a program that `pentad run` has started."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

import h5py

from ._library import call

_LONGEST_NAME = 255


class Version(NamedTuple):
    """A named state of a file."""

    name: str
    time: datetime


def _call(name: str, file: h5py.File, *arguments: object, wide: bool = False) -> int:
    return call(name, ctypes.c_int64(file.id.id), *arguments, wide=wide)


def _encode(name: str) -> bytes:
    if "\0" in name:
        raise ValueError("a version's name has no control character")
    return name.encode()


def begin(file: h5py.File) -> None:
    """Flushes, and begins a transaction that holds every thread's changes to the file."""
    _call("pentad_begin", file)


def commit(file: h5py.File) -> None:
    """Commits all the changes of the transaction at once. If that fails, they are rolled back."""
    _call("pentad_commit", file)


def rollback(file: h5py.File) -> None:
    """Undoes all the changes of the transaction. Closing the file does so too."""
    _call("pentad_rollback", file)


@contextmanager
def transaction(file: h5py.File) -> Iterator[None]:
    """Commits the changes of a `with` block at once, or undoes them if it raises."""
    begin(file)
    try:
        yield
    except BaseException:
        if file:
            rollback(file)
        raise
    commit(file)


def name_version(file: h5py.File, name: str) -> None:
    """Flushes, and keeps the result in the file under `name`."""
    _call("pentad_name_version", file, _encode(name))


def drop_version(file: h5py.File, name: str) -> None:
    """Flushes, and frees the space that only this version needs."""
    _call("pentad_drop_version", file, _encode(name))


def open_version(file: h5py.File, name: str) -> h5py.File:
    """Opens a named version as a read-only file."""
    return h5py.File(h5py.h5f.FileID(_call("pentad_open_version", file, _encode(name), wide=True)))


def list_versions(file: h5py.File) -> list[Version]:
    """The named versions, oldest first."""
    name, time, found = ctypes.create_string_buffer(_LONGEST_NAME + 1), ctypes.c_uint64(), []
    for index in range(_call("pentad_count_versions", file, wide=True)):
        size = ctypes.c_size_t(len(name))
        _call("pentad_get_version", file, ctypes.c_size_t(index), name, size, ctypes.byref(time), wide=True)
        found.append(Version(name.value.decode(), datetime.fromtimestamp(time.value).astimezone()))
    return found
