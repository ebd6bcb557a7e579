"""Makes the files that the manual's examples take for granted."""

from pathlib import Path

import h5py
import hdf5plugin
import netCDF4
import numpy as np

for name in "data.h5", "in.h5", "big.h5":
    with h5py.File(name, "w") as file:
        energy = np.random.RandomState(1).randint(0, 4000, (1000, 64)).astype("f4")
        options = {"maxshape": (None, 64), "chunks": (100, 64), "shuffle": True, "compression": 4}
        file.create_dataset("run/energy", data=energy, **options).attrs["unit"] = "keV"
        file["latest"] = h5py.SoftLink("/run")

for name, x, side in ("old.h5", 1, "north"), ("new.h5", 1.000000000001, "south"):
    with h5py.File(name, "w") as file:
        file["tracks"] = np.array([(x, "east"), (2, side)], [("x", "f8"), ("name", "S8")])

for name, options in ("run.h5", {}), ("run%05d.h5", {"driver": "family", "memb_size": 4096}):
    with h5py.File(name, "w", **options) as file:
        file["counts"] = file["group/counts"] = np.arange(1000)

with h5py.File("weather.h5", "w") as file:
    file.create_dataset("temperature", (3650, 720, 1440), "f4", chunks=(1, 720, 1440))

with h5py.File("zfp.h5", "w") as file:
    file.create_dataset("wave", data=np.sin(np.arange(100)), **hdf5plugin.Zfp())

with netCDF4.Dataset("in.nc", "w") as file:
    file.createDimension("time", 100)
    file.createVariable("time", "f8", ["time"])[:] = np.arange(100)

Path("analysis.py").write_text("import h5py\nprint(h5py.File('data.h5')['run/energy'][:].mean())\n")
