"""glibc fills new memory with 0xA5 and freed memory with 0x5A. This prints the files that either reaches."""

import ctypes
import io
from pathlib import Path

import h5py
import hdf5plugin
import netCDF4
import numpy as np

M_PERTURB = -6
assert ctypes.CDLL(None).mallopt(M_PERTURB, 0x5A) == 1 and np.empty(5000, "u1")[99] == 0xA5

TEXT = h5py.string_dtype()
RECORD = np.dtype([("flag", "u1"), ("value", ">f8"), ("name", TEXT), ("code", "S11")], align=True)
VALUES = [
    ("i1", 1),
    (">f2", 1),
    (">c16", 1j),
    ("S20", b"short"),
    (TEXT, "text"),
    (h5py.vlen_dtype("i2"), np.int16([1, 2, 3])),
    (h5py.enum_dtype({"a": 0, "b": 1}, ">i8"), 1),
    (RECORD, (1, 2.0, "name", b"code")),
]
STORAGES = [
    {},
    {"chunks": (300,), "maxshape": (None,)},
    {"chunks": (300,), "fill_time": "never", "shuffle": True},
    {"chunks": (300,), "compression": 0},
]


def fill(file):
    for number, (dtype, value) in enumerate(VALUES):
        group, element = file.create_group(str(number), track_order=number % 2), np.zeros(1, dtype)
        element[0] = value
        for storage in STORAGES:
            if "fill_time" not in storage or not element.dtype.hasobject:
                dataset = group.create_dataset(str(len(group)), (1000,), dtype, **storage)
                for at in 7, 999:
                    dataset.write_direct(element, dest_sel=np.s_[at : at + 1])
        for name in range(20):
            group.attrs.create(str(name), element, dtype=dtype)
    file["7/0"][20, "value"] = 3
    file.attrs["references"] = np.array([file.ref, file["0"].ref], h5py.ref_dtype)
    file.attrs["region"] = file["0/0"].regionref[3:9]
    for name, options in ("zfp", hdf5plugin.Zfp()), ("blosc", hdf5plugin.Blosc()), ("lzf", {"compression": "lzf"}):
        file.create_dataset(name, (1000,), "f8", chunks=(300,), **options)[5] = 1
    file.create_dataset("scaled", (1000,), "i8", chunks=(300,), scaleoffset=0)[5] = 1


stream = io.BytesIO()
for name, options in ("old.h5", {"userblock_size": 512}), ("new.h5", {"libver": "latest"}), (stream, {}):
    with h5py.File(name, "w", **options) as file:
        fill(file)
with h5py.File("core.h5", "w", driver="core") as file:
    fill(file)
with netCDF4.Dataset("grid.h5", "w") as file:
    file.set_fill_off()
    file.createDimension("time", None)
    file.createVariable("level", "f8", ["time"])[3] = 1

images = {path.name: path.read_bytes() for path in Path().glob("*.h5")} | {"stream": stream.getvalue()}
print([name for name, image in images.items() if b"\xa5" * 5 in image or b"\x5a" * 5 in image])
