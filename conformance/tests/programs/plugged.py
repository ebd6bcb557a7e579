"""Writes a dataset through each of hdf5plugin's filters, or prints a digest of what each reads as."""

import hashlib
import sys

import h5py
import hdf5plugin as plugin
import numpy as np

FLOATS = np.sin(np.arange(60 * 80, dtype="f4") / 50).reshape(60, 80)
INTEGERS = (FLOATS * 100 + 100).astype("u2")
# The filter, its data, and how far a value may be off.
CASES = {
    "bitshuffle": (plugin.Bitshuffle(), FLOATS, 0),
    "bitshuffle_zstd": (plugin.Bitshuffle(cname="zstd"), INTEGERS, 0),
    "blosc": (plugin.Blosc(cname="zstd"), FLOATS, 0),
    "blosc2": (plugin.Blosc2(), FLOATS, 0),
    "bzip2": (plugin.BZip2(), INTEGERS, 0),
    "fcidecomp": (plugin.FciDecomp(), INTEGERS, 0),
    "lz4": (plugin.LZ4(), INTEGERS, 0),
    "sperr": (plugin.Sperr(absolute=0.01), FLOATS, 0.011),
    "sz": (plugin.SZ(absolute=0.01), FLOATS, 0.011),
    "sz3": (plugin.SZ3(absolute=0.01), FLOATS, 0.011),
    "zfp": (plugin.Zfp(accuracy=0.01), FLOATS, 0.011),
    "zstd": (plugin.Zstd(), INTEGERS, 0),
}

mode, path = sys.argv[1:]
if mode == "write":
    with h5py.File(path, "w") as file:
        for name, (options, data, _) in CASES.items():
            file.create_dataset(name, data=data, chunks=(30, 40), **options)
with h5py.File(path) as file:
    for name, (_, data, tolerance) in CASES.items():
        read = file[name][:]
        assert np.abs(read.astype("f8") - data).max() <= tolerance, name
        assert file[name].id.get_chunk_info(0).filter_mask == 0, name
        print(name, hashlib.sha256(read).hexdigest())
