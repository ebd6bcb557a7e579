"""libhdf5's turn on each file: checks what the earlier turns wrote, and adds its own."""

import ctypes
import sys

import h5py
import numpy as np

LIBRARY = ctypes.CDLL(h5py.h5p.__file__)


def open_file(name, driver, latest, turn):
    access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    creation = h5py.h5p.create(h5py.h5p.FILE_CREATE)
    access.set_libver_bounds(h5py.h5f.LIBVER_LATEST if latest else h5py.h5f.LIBVER_EARLIEST, h5py.h5f.LIBVER_LATEST)
    if driver == "stdio":
        access.set_fapl_stdio()
    elif driver == "core":
        access.set_fapl_core(backing_store=True)
    elif driver == "family":
        access.set_fapl_family(50_001)
    elif driver == "split":
        access.set_fapl_split(meta_ext=b"-m.h5", raw_ext=b"-r.h5")
    elif driver == "multi":
        assert LIBRARY.H5Pset_fapl_multi(ctypes.c_int64(access.id), None, None, None, None, False) == 0
    elif driver == "paged":
        creation.set_file_space_strategy(h5py.h5f.FSPACE_STRATEGY_PAGE, False, 1)
        access.set_page_buffer_size(16 << 10)
    if turn == 0:
        return h5py.File(h5py.h5f.create(name.encode(), fcpl=creation, fapl=access))
    return h5py.File(h5py.h5f.open(name.encode(), h5py.h5f.ACC_RDWR, fapl=access))


def values(turn, count):
    return np.arange(count, dtype="i4") * 7 + turn


def check(file, turns):
    assert sorted(file) == ["log", f"scratch{turns - 1}"] + [f"turn{turn}" for turn in range(turns)]
    assert (file["log"][:] == np.concatenate([values(turn, 1500) for turn in range(turns)])).all()
    for turn in range(turns):
        group = file[f"turn{turn}"]
        assert (group["plain"][:] == np.r_[[turns - 1], values(turn, 30_000)[1:]]).all()
        for name in "fixed", "growing":
            assert (group[name][:].ravel() == values(turn, 1200)).all()
        assert group["text"].asstr()[:].tolist() == ["x" * length for length in range(20)]
        assert [group.attrs[f"a{index}"] for index in range(20)] == list(range(20))
        assert (group.attrs["long"] == values(turn, 3000)).all() and len(group["many"]) == 60


def add(file, turn):
    log = file["log"] if turn else file.create_dataset("log", (0,), "i4", maxshape=(None,), chunks=(3,))
    log.resize((1500 * (turn + 1),))
    log[1500 * turn :] = values(turn, 1500)
    group = file.create_group(f"turn{turn}")
    group["plain"] = values(turn, 30_000)
    group.create_dataset("fixed", data=values(turn, 1200), chunks=(100,), compression=1)
    group.create_dataset("growing", data=values(turn, 1200).reshape(30, 40), chunks=(2, 2), maxshape=(None, None))
    group["text"] = ["x" * length for length in range(20)]
    group.attrs.update({f"a{index}": index for index in range(20)}, long=values(turn, 3000))
    for index in range(60):
        group.create_group(f"many/{index}")
    file[f"scratch{turn}"] = values(turn, 20_000)
    file.pop(f"scratch{turn - 1}", None)
    for earlier in range(turn + 1):
        file[f"turn{earlier}/plain"][0] = turn


for case in sys.argv[1:]:
    print(case, flush=True)
    driver, latest, turn, name = case.split(":", 3)
    with open_file(name, driver, latest == "true", int(turn)) as file:
        if int(turn):
            check(file, int(turn))
        add(file, int(turn))
