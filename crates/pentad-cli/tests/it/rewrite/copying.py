"""copy and stat."""

import os

import h5py
import numpy as np
from tools import pentad


def copies_objects_and_links():
    with h5py.File("in.h5", "w") as file:
        file["g/h/d"], file["elsewhere"], file["dangling"] = np.arange(5), [7], h5py.SoftLink("/none")
        file["g/soft"], file["g"].attrs["to"] = h5py.SoftLink("/elsewhere"), file["elsewhere"].ref
    pentad("copy -i in.h5 -o out.h5 -s absent -d x", status=1)
    assert not os.path.exists("out.h5")
    assert "Use -p" in pentad("copy -i in.h5 -o out.h5 -s g -d a/b", status=1).stderr
    pentad("copy -i in.h5 -o out.h5 -s g -d a/b -p -f soft -f ref")
    pentad("copy -i in.h5 -o out.h5 -s g -d bare -f shallow -f noattr")
    pentad("copy -i in.h5 -o out.h5 -s dangling -d link")
    pentad("copy -i out.h5 -o out.h5 -s a/b/h -d again")
    assert "exists" in pentad("copy -i in.h5 -o out.h5 -s g -d bare", status=1).stderr
    with h5py.File("out.h5") as file:
        assert file["a/b/h/d"][4] == file["again/d"][4] == 4 and file[file["a/b"].attrs["to"]] == file["a/b/soft"]
        assert len(file["bare/h"]) == len(file["bare"].attrs) == 0
        assert file.get("link", getlink=True).path == "/none"
    with open("text", "w") as file:
        file.write("not HDF5")
    pentad("copy -i in.h5 -o text -s g -d g", status=1)
    assert os.path.getsize("text") == 8


def stat_accounts_for_the_file():
    with h5py.File("in.h5", "w") as file:
        file["g/a"], file["g/soft"] = np.arange(12), h5py.SoftLink("a")
        packed = file.create_dataset("b", data=np.zeros((50, 50)), compression="gzip")
        file["twin"], raw = packed, 96 + packed.id.get_storage_size()
    lines = [line.strip() for line in pentad("stat in.h5").stdout.splitlines()]
    for line in [
        "# of unique datasets: 2",
        "# of unique links: 1",
        "Max. # of links to object: 2",
        "# of datasets with dimension size 10 - 99: 1",
        "GZIP filter: 1",
        f"Raw data: {raw} bytes",
        f"Total space: {os.path.getsize('in.h5')} bytes",
    ]:
        assert line in lines, (line, lines)
    assert pentad("stat -G in.h5").stdout.splitlines()[1].startswith("File space information for groups")
