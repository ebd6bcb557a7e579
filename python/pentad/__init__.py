"""Pentad for Python. Start a program with `pentad run -- python ...` to put h5py and netCDF4 on it."""
